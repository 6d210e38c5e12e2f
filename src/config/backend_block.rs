//! Reads a root's `backend` or `cloud` block, and the `-backend-config` values laid over it.

use std::collections::BTreeMap;

use super::Files;
use super::backend::Schema;
use super::eval::EvalError;
use super::expression::Deferred;
use super::module::{Site, changed_meanwhile};
use super::root_values::read_settings;
use super::scope::ModuleScope;
use crate::format::outline::Body;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::value::Value;

/// They hold secrets: never store or print them.
pub type Settings = BTreeMap<String, Value>;

pub struct BackendBlock {
    pub settings: Settings,
    /// Whether it nests a block other than `workspaces`, whose saved shape only the engine knows.
    pub has_unknown_blocks: bool,
}

/// The inner error is for the caller to judge: the engine may be able to evaluate what tfinit cannot.
pub fn read(scope: &ModuleScope, site: Site) -> Result<Result<BackendBlock, EvalError>> {
    scope
        .module
        .with_block(&*scope.context.files, &scope.dir, site, |outer, path, _| {
            let block = outer
                .body
                .blocks
                .iter()
                .rfind(|block| block.kind == "backend" || block.kind == "cloud");
            let body = &block.ok_or_else(|| changed_meanwhile(path))?.body;
            let has_unknown_blocks = body.blocks.iter().any(|inner| inner.kind != "workspaces");
            Ok(evaluate(body, scope).map(|settings| BackendBlock {
                settings,
                has_unknown_blocks,
            }))
        })
}

fn evaluate(body: &Body<'_>, scope: &ModuleScope) -> Result<Settings, EvalError> {
    let mut settings = Settings::new();
    for attribute in &body.attributes {
        let expression = Deferred::new(&attribute.value);
        let value = if scope.context.dialect.evaluates_early {
            expression.evaluate(scope)
        } else {
            expression.constant()
        };
        // The evaluator's own words could quote a value.
        let value = value.map_err(|error| match error {
            EvalError::Invalid(reason) if !reason.starts_with("var.") => {
                EvalError::Invalid(format!("{} has no valid value", attribute.name))
            }
            other => other,
        });
        settings.insert(attribute.name.to_string(), value?);
    }
    for block in &body.blocks {
        settings.insert(
            block.kind.to_string(),
            Value::Object(evaluate(&block.body, scope)?),
        );
    }
    Ok(settings)
}

/// Each argument is `NAME=VALUE` or a file. Later ones win.
pub fn overrides(
    arguments: &[String],
    schema: Option<&Schema>,
    files: &dyn Files,
) -> Result<Settings> {
    let mut settings = Settings::new();
    let invalid = |detail: String| {
        Diagnostic::error("Invalid -backend-config", detail)
            .hint("check the name and the value against the backend's manual")
    };
    let not_constant = |name: &str| invalid(format!("The value of {name:?} is not a constant."));
    for argument in arguments.iter().filter(|argument| !argument.is_empty()) {
        let Some((name, text)) = argument.split_once('=') else {
            for (name, value, place) in read_settings(argument, files, "backend configuration")? {
                let value = value
                    .constant()
                    .map_err(|_| not_constant(&name).at(place))?;
                settings.insert(name, value);
            }
            continue;
        };
        let name = name.trim();
        let parsed = || Deferred::Native(text.to_owned()).constant();
        let value = match schema.map(|schema| schema.takes_raw_text(name)) {
            Some(None) => {
                return Err(invalid(format!(
                    "The backend has no setting named {name:?}."
                )));
            }
            Some(Some(false)) => parsed().map_err(|_| not_constant(name))?,
            None if text.starts_with(['{', '[']) => {
                parsed().unwrap_or_else(|_| Value::String(text.to_owned()))
            }
            Some(Some(true)) | None => Value::String(text.to_owned()),
        };
        settings.insert(name.to_owned(), value);
    }
    Ok(settings)
}
