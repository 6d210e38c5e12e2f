//! Function calls: finds the function, checks its arguments, and handles `try` and `can`.

mod collections;
mod encoding;
mod files;
mod format;
mod numbers;
mod patterns;
mod sets;
mod strings;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use hcl::edit::expr::{Expression, FuncCall};

use super::convert::{to_integer, to_list, to_number, to_object, to_text};
use super::expression::Evaluator;
use super::{EvalError, Result, invalid, unsupported};
use crate::model::value::Value;

/// A name, how many arguments it takes, and what it does.
type Function = (
    &'static str,
    RangeInclusive<usize>,
    fn(&Call<'_>) -> Result<Value>,
);

const MANY: usize = usize::MAX;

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

/// The arguments of one call, read with Terraform's automatic conversions.
struct Call<'a> {
    arguments: &'a [Value],
    caller: &'a Evaluator<'a>,
}

impl Call<'_> {
    fn value(&self, position: usize) -> &Value {
        self.arguments.get(position).unwrap_or(&Value::Null)
    }

    fn text(&self, position: usize) -> Result<String> {
        to_text(self.value(position))
    }

    fn number(&self, position: usize) -> Result<f64> {
        to_number(self.value(position))
    }

    fn integer(&self, position: usize) -> Result<i64> {
        to_integer(self.value(position))
    }

    fn list(&self, position: usize) -> Result<&[Value]> {
        to_list(self.value(position))
    }

    fn object(&self, position: usize) -> Result<&BTreeMap<String, Value>> {
        to_object(self.value(position))
    }

    fn after_first(&self) -> &[Value] {
        self.arguments.get(1..).unwrap_or_default()
    }
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &FuncCall) -> Result<Value> {
        let mut path: Vec<&str> = call
            .name
            .namespace
            .iter()
            .map(|part| part.as_str())
            .collect();
        path.push(call.name.name.as_str());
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
            _ if NOT_KNOWN.contains(&name) => Err(EvalError::Unknown(format!("{name}()"))),
            _ => self.apply(name, call),
        }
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
        let found = FAMILIES
            .iter()
            .copied()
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
            arguments.extend(expanded);
        }
        if !arity.contains(&arguments.len()) {
            return Err(invalid(format!("{name}: wrong number of arguments")));
        }
        function(&Call {
            arguments: &arguments,
            caller: self,
        })
        .map_err(|error| match error {
            EvalError::Invalid(reason) => invalid(format!("{name}: {reason}")),
            other => other,
        })
    }
}

/// Whether the expression is a call whose result is always a set.
pub(super) fn returns_set(expression: &Expression) -> bool {
    match expression {
        Expression::Parenthesis(wrapper) => returns_set(wrapper.inner()),
        Expression::FuncCall(call) => {
            matches!(
                call.name.name.as_str(),
                "toset" | "setunion" | "setintersection" | "setsubtract"
            )
        }
        _ => false,
    }
}
