//! Function calls: finds the function, checks its arguments, and handles `try`, `can` and `convert`.

mod assumptions;
mod call;
mod collections;
mod encoding;
mod files;
mod format;
mod numbers;
mod patterns;
mod sets;
mod strings;

use hcl::edit::expr::FuncCall;

use self::call::{Call, Function};
use super::error::{EvalError, Result, invalid, unsupported};
use super::expression::Evaluator;
use super::types::Type;
use crate::model::value::Value;

const FAMILIES: &[&[Function]] = &[
    strings::FUNCTIONS,
    format::FUNCTIONS,
    patterns::FUNCTIONS,
    collections::FUNCTIONS,
    sets::FUNCTIONS,
    numbers::FUNCTIONS,
    encoding::FUNCTIONS,
    files::FUNCTIONS,
];

/// Their results differ from run to run, or may not be used where `init` would use them.
const NOT_KNOWN: &[&str] = &["bcrypt", "plantimestamp", "sensitive", "timestamp", "uuid"];

/// They pick from a collection without walking through it, so its size costs nothing.
const SELECTORS: &[&str] = &["element", "length", "lookup"];

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &FuncCall) -> Result<Value> {
        let mut path: Vec<&str> = call
            .name
            .namespace
            .iter()
            .map(|part| part.as_str())
            .collect();
        path.push(call.name.name.as_str());
        if !self.scope.has_functions() {
            return Err(EvalError::Unknown(format!("{}()", path.join("::"))));
        }
        let name = match path.as_slice() {
            [name] | ["core", name] => *name,
            ["provider", ..] => return Err(EvalError::Unknown(format!("{}()", path.join("::")))),
            _ => return Err(unsupported(path.join("::"))),
        };
        match name {
            "try" | "can" if call.args.expand_final() => {
                Err(unsupported(format!("{name} with expanded arguments")))
            }
            "try" => self.first_valid(call),
            "can" if call.args.len() != 1 => Err(invalid("can: wrong number of arguments")),
            "can" => match self.first_valid(call) {
                Err(EvalError::Invalid(_)) => Ok(Value::Bool(false)),
                outcome => outcome.map(|_| Value::Bool(true)),
            },
            "convert"
                if self
                    .scope
                    .dialect()
                    .is_some_and(|dialect| dialect.has_convert_function) =>
            {
                self.converted(call)
            }
            _ if NOT_KNOWN.contains(&name) => Err(EvalError::Unknown(format!("{name}()"))),
            _ => self.apply(name, call),
        }
    }

    /// The second argument is a type, and not a value.
    fn converted(&mut self, call: &FuncCall) -> Result<Value> {
        let [value, written] = call.args.iter().collect::<Vec<_>>()[..] else {
            return Err(invalid("convert: wrong number of arguments"));
        };
        let value = self.value(value)?;
        Type::of_argument(written, self)?.convert_within(value, self.budget)
    }

    fn first_valid(&mut self, call: &FuncCall) -> Result<Value> {
        let mut last_reason = "there are no arguments".to_owned();
        for argument in call.args.iter() {
            match self.value(argument) {
                Err(EvalError::Invalid(reason)) => last_reason = reason,
                outcome => return outcome,
            }
        }
        Err(invalid(format!(
            "try: no argument succeeded: {last_reason}"
        )))
    }

    fn apply(&mut self, name: &str, call: &FuncCall) -> Result<Value> {
        let dialect = self.scope.dialect();
        let has_assumptions = dialect.is_some_and(|dialect| dialect.has_assume_functions);
        let found = FAMILIES
            .iter()
            .copied()
            .chain(has_assumptions.then_some(assumptions::FUNCTIONS))
            .flatten()
            .find(|(known, ..)| *known == name);
        let (_, arity, function) = found.ok_or_else(|| unsupported(name))?;
        let mut arguments = self.values(call.args.iter())?;
        if call.args.expand_final() {
            let Some(Value::List(expanded)) = arguments.pop() else {
                return Err(invalid(format!(
                    "{name}: only a list can be expanded into arguments"
                )));
            };
            self.budget.charge(&Value::List(expanded.clone()))?;
            arguments.extend(expanded.into_owned());
        }
        if !arity.contains(&arguments.len()) {
            return Err(invalid(format!("{name}: wrong number of arguments")));
        }
        let walks = !SELECTORS.contains(&name);
        if walks {
            arguments
                .iter()
                .try_for_each(|argument| self.budget.charge(argument))?;
        }
        let result = function(&Call {
            arguments: &arguments,
            caller: self,
        })
        .map_err(|error| match error {
            EvalError::Invalid(reason) => invalid(format!("{name}: {reason}")),
            other => other,
        })?;
        if walks {
            self.budget.charge(&result)?;
        }
        Ok(result)
    }
}
