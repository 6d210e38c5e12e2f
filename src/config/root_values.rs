//! The values given for a root's variables: environment, variable files and flags.

use std::collections::BTreeMap;

use serde::Serialize;

use super::error::{ConfigError, ConfigFault};
use super::eval::{self, EvalError, Literals};
use super::expression::Deferred;
use super::files::Files;
use super::module::Module;
use super::settings_file::{self, Purpose};
use crate::format::outline::{self, Expression};
use crate::model::diagnostic::{Diagnostic, Place};
use crate::model::engine::Dialect;
use crate::model::value::Value;

/// One source of values. They are applied weakest first.
#[derive(Clone, Serialize)]
pub enum ValueSource {
    Environment { name: String, text: String },
    Flag { name: String, text: String },
    File(String),
}

/// The strongest value of each declared variable that has one. None is evaluated yet.
pub fn collect(
    sources: impl IntoIterator<Item = ValueSource>,
    module: &Module,
    files: &dyn Files,
    dialect: &Dialect,
    warnings: &mut Vec<Diagnostic>,
) -> Result<BTreeMap<String, Deferred>, ConfigError> {
    let mut values = BTreeMap::new();
    for source in sources {
        match source {
            ValueSource::Flag { name, .. }
                if dialect.checks_variable_names && !module.variables.contains_key(&name) =>
            {
                return Err(ConfigFault::UndeclaredVariable(name).into());
            }
            ValueSource::Flag { name, text } | ValueSource::Environment { name, text } => {
                let value = match module.variables.get(&name) {
                    None => continue,
                    Some(variable) if variable.parses_text => Deferred::Native(text),
                    Some(_) => Deferred::Literal(Value::String(text)),
                };
                values.insert(name, value);
            }
            ValueSource::File(path) => {
                values.extend(read_file(&path, module, files, dialect, warnings)?)
            }
        }
    }
    if dialect.checks_variable_names {
        for (name, value) in &values {
            if matches!(value, Deferred::Native(text) if !is_value(text)) {
                return Err(ConfigFault::ValueNotConstant(name.clone()).into());
            }
        }
    }
    Ok(values)
}

/// The file's values for declared variables. Other names get a warning.
fn read_file(
    path: &str,
    module: &Module,
    files: &dyn Files,
    dialect: &Dialect,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<(String, Deferred)>, ConfigError> {
    let mut declared = Vec::new();
    let mut undeclared = Vec::new();
    for (name, value) in settings_file::read(path, files, Purpose::Variables)? {
        if !module.variables.contains_key(&name) {
            undeclared.push(format!("{name:?}"));
        } else if dialect.checks_variable_names
            && matches!(&value, Deferred::Native(text) if refers_to_something(text))
        {
            return Err(ConfigFault::ValueHasReference(name).at(Place::file(path)));
        } else {
            declared.push((name, value));
        }
    }
    if !undeclared.is_empty() {
        let detail = format!(
            "The root declares no variable named {}.",
            undeclared.join(", ")
        );
        warnings.push(
            Diagnostic::warning("Value for undeclared variable", detail).at(Place::file(path)),
        );
    }
    Ok(declared)
}

/// Only a sure case counts: a value that tfinit cannot evaluate may be fine for the engine, and may never be needed.
fn refers_to_something(text: &str) -> bool {
    /// A larger value is left to `validate`, so that one that init does not need costs it no time.
    const LONGEST_CHECKED: usize = 16 << 10;
    let is_bare = Expression::Native(text.as_bytes())
        .reference()
        .is_some_and(|names| names.len() == 1 && names[0] == text.trim());
    (is_bare && !["true", "false", "null"].contains(&text.trim()))
        || (text.len() <= LONGEST_CHECKED
            && matches!(eval::evaluate(text, &Literals), Err(EvalError::Unknown(_))))
}

fn is_value(text: &str) -> bool {
    let source = format!("value = (\n{text}\n)\n");
    outline::parse(source.as_bytes()).is_ok() && !refers_to_something(text)
}
