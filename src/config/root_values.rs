//! The values given for a root's variables: environment, variable files and flags.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Files;
use super::eval::{self, Constants, EvalError};
use super::expression::Deferred;
use super::module::Module;
use crate::format::outline::{self, Expression, no_blocks};
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::engine::Dialect;
use crate::model::value::Value;

/// One source of values. They are applied weakest first.
#[derive(Clone, Serialize)]
pub enum ValueSource {
    Environment { name: String, text: String },
    Flag { name: String, text: String },
    File(String),
}

pub fn collect(
    sources: impl IntoIterator<Item = ValueSource>,
    module: &Module,
    files: &dyn Files,
    dialect: &Dialect,
    warnings: &mut Vec<Diagnostic>,
) -> Result<BTreeMap<String, Deferred>> {
    let mut values = BTreeMap::new();
    for source in sources {
        match source {
            ValueSource::Flag { name, .. }
                if dialect.checks_variable_names && !module.variables.contains_key(&name) =>
            {
                let detail = format!("-var sets {name:?}, which the root does not declare.");
                return Err(Diagnostic::error("Value for undeclared variable", detail)
                    .hint("declare the variable, or drop the flag"));
            }
            ValueSource::Flag { name, text } | ValueSource::Environment { name, text } => {
                if let Some(variable) = module.variables.get(&name) {
                    values.insert(
                        name,
                        if variable.parses_text {
                            Deferred::Native(text)
                        } else {
                            Deferred::Literal(Value::String(text))
                        },
                    );
                }
            }
            ValueSource::File(path) => {
                let undeclared = read_file(&path, module, files, &mut values)?;
                if !undeclared.is_empty() {
                    let detail = format!(
                        "The root declares no variable named {}.",
                        undeclared.join(", ")
                    );
                    warnings.push(
                        Diagnostic::warning("Value for undeclared variable", detail)
                            .at(Place::file(&path)),
                    );
                }
            }
        }
    }
    let is_refused = |value: &Deferred| {
        dialect.checks_variable_names && matches!(value, Deferred::Native(text) if !is_value(text))
    };
    match values.iter().find(|(_, value)| is_refused(value)) {
        Some((name, _)) => Err(Diagnostic::error(
            "Invalid value for variable",
            format!("What was given for {name:?} is not a constant value."),
        )
        .hint("write it in HCL syntax, such as [\"a\", \"b\"] or \"text\"")),
        None => Ok(values),
    }
}

/// Gives the names that the root does not declare.
fn read_file(
    path: &str,
    module: &Module,
    files: &dyn Files,
    values: &mut BTreeMap<String, Deferred>,
) -> Result<Vec<String>> {
    let mut undeclared = Vec::new();
    for (name, value, place) in read_settings(path, files, "variables")? {
        match value {
            _ if !module.variables.contains_key(&name) => undeclared.push(format!("{name:?}")),
            Deferred::Native(text) if refers_to_something(&text) => {
                let error = Diagnostic::error(
                    "Invalid value for variable",
                    format!("The value of {name:?} refers to something."),
                );
                return Err(error
                    .at(place)
                    .hint("a variables file holds constants only; put text in quotes"));
            }
            _ => drop(values.insert(name, value)),
        }
    }
    Ok(undeclared)
}

/// A file of `name = value` lines, or their JSON form. Such files hold secrets, so errors quote nothing.
pub fn read_settings(
    path: &str,
    files: &dyn Files,
    purpose: &str,
) -> Result<Vec<(String, Deferred, Place)>> {
    let missing = || {
        Diagnostic::error(
            "File not found",
            format!("The {purpose} file {path} does not exist."),
        )
        .hint("give its path relative to the root")
    };
    let source = files.read(path)?.ok_or_else(missing)?;
    let body = outline::parse_file(path, &source, no_blocks).map_err(|mut error| {
        error.place = error.place.map(|place| Box::new(place.without_snippet()));
        error
    })?;
    let mut settings: Vec<_> = body
        .attributes
        .iter()
        .map(|attribute| {
            (
                attribute.name.to_string(),
                Deferred::new(&attribute.value),
                Place::file(path),
            )
        })
        .collect();
    // A backend's file may hold a block such as `workspaces`.
    for block in &body.blocks {
        let member = |attribute: &outline::Attribute<'_>| {
            Some((
                attribute.name.to_string(),
                Deferred::new(&attribute.value).constant().ok()?,
            ))
        };
        let members = block
            .body
            .attributes
            .iter()
            .map(member)
            .collect::<Option<_>>()
            .filter(|_| purpose != "variables");
        let place = Place::span(path, &source, block.span.clone()).without_snippet();
        let unexpected = || {
            Diagnostic::error(
                "Unexpected block",
                format!("A {purpose} file holds only NAME = VALUE."),
            )
            .at(place.clone())
        };
        settings.push((
            block.kind.to_string(),
            Deferred::Literal(Value::Object(members.ok_or_else(unexpected)?)),
            place,
        ));
    }
    Ok(settings)
}

/// Only a sure case counts: a value that tfinit cannot evaluate may be fine for the engine, and may never be needed.
fn refers_to_something(text: &str) -> bool {
    /// hcl-rs takes quadratic time over a large object.
    const LONGEST_CHECKED: usize = 16 << 10;
    let is_bare = Expression::Native(text.as_bytes())
        .reference()
        .is_some_and(|names| names.len() == 1 && names[0] == text.trim());
    (is_bare && !["true", "false", "null"].contains(&text.trim()))
        || (text.len() <= LONGEST_CHECKED
            && matches!(eval::evaluate(text, &Constants), Err(EvalError::Unknown(_))))
}

fn is_value(text: &str) -> bool {
    let source = format!("value = (\n{text}\n)\n");
    outline::parse(source.as_bytes()).is_ok() && !refers_to_something(text)
}
