//! Reads a root's `backend` or `cloud` block, and the `-backend-config` values laid over it.

use std::collections::BTreeMap;

use super::backend::Schema;
use super::error::{ConfigError, ConfigFault};
use super::eval::EvalError;
use super::expression::Deferred;
use super::module::Site;
use super::scope::ModuleScope;
use super::settings_file::{self, Purpose};
use crate::format::outline::Body;
use crate::model::diagnostic::Place;
use crate::model::value::Value;

/// They hold secrets: never store or print them.
pub type Settings = BTreeMap<String, Value>;

pub struct BackendBlock {
    pub settings: Settings,
    /// Whether it nests a block other than `workspaces`, whose saved shape only the engine knows.
    pub has_unknown_blocks: bool,
}

/// The inner error is for the caller to judge: the engine may be able to evaluate what tfinit cannot.
pub fn read(
    scope: &ModuleScope,
    site: Site,
) -> Result<Result<BackendBlock, EvalError>, ConfigError> {
    let files = &*scope.context.files;
    scope
        .module
        .with_block(files, &scope.dir, site, |terraform, path, _| {
            let mut blocks = terraform.body.blocks.iter();
            let Some(block) =
                blocks.rfind(|block| block.kind == "backend" || block.kind == "cloud")
            else {
                return Err(ConfigError::changed_meanwhile(path));
            };
            let has_unknown_blocks = block
                .body
                .blocks
                .iter()
                .any(|inner| inner.kind != "workspaces");
            let settings = evaluate(&block.body, scope);
            Ok(settings.map(|settings| BackendBlock {
                settings,
                has_unknown_blocks,
            }))
        })
}

fn evaluate(body: &Body<'_>, scope: &ModuleScope) -> Result<Settings, EvalError> {
    let mut settings = Settings::new();
    for attribute in &body.attributes {
        let value = setting(&Deferred::new(&attribute.value), scope);
        // The evaluator's own words could quote a value.
        let value = value.map_err(|error| match error {
            EvalError::Invalid(_) => {
                EvalError::Invalid(format!("{} has no valid value", attribute.name))
            }
            EvalError::Unknown(used) if !scope.context.dialect.evaluates_early => {
                EvalError::Invalid(format!(
                    "{used} cannot be used here: only constants are allowed"
                ))
            }
            other => other,
        });
        settings.insert(attribute.name.to_string(), value?);
    }
    for block in &body.blocks {
        settings.insert(
            block.kind.to_string(),
            Value::object(evaluate(&block.body, scope)?),
        );
    }
    Ok(settings)
}

/// A file's settings have the same means as the block's own.
fn setting(expression: &Deferred, scope: &ModuleScope) -> Result<Value, EvalError> {
    if scope.context.dialect.evaluates_early {
        expression.evaluate(scope)
    } else {
        expression.literal()
    }
}

/// Each argument is `NAME=VALUE` or a file. Later ones win.
pub fn overrides(
    arguments: &[String],
    schema: Option<&Schema>,
    scope: &ModuleScope,
) -> Result<Settings, ConfigError> {
    let mut settings = Settings::new();
    for argument in arguments.iter().filter(|argument| !argument.is_empty()) {
        match argument.split_once('=') {
            Some((name, text)) => {
                let name = name.trim();
                settings.insert(name.to_owned(), flag_value(name, text, schema)?);
            }
            None => settings.extend(file_values(argument, scope)?),
        }
    }
    Ok(settings)
}

fn file_values(path: &str, scope: &ModuleScope) -> Result<Settings, ConfigError> {
    let mut settings = Settings::new();
    for (name, value) in settings_file::read(path, &*scope.context.files, Purpose::Backend)? {
        let Ok(value) = setting(&value, scope) else {
            return Err(ConfigFault::BackendValueNotConstant(name).at(Place::file(path)));
        };
        settings.insert(name, value);
    }
    Ok(settings)
}

/// The setting's type decides whether `text` is an expression. Without a schema, its first character does.
fn flag_value(name: &str, text: &str, schema: Option<&Schema>) -> Result<Value, ConfigFault> {
    let raw = Value::String(text.to_owned());
    let parsed = || Deferred::Native(text.to_owned()).literal();
    let Some(schema) = schema else {
        let is_collection = text.starts_with(['{', '[']);
        return Ok(if is_collection {
            parsed().unwrap_or(raw)
        } else {
            raw
        });
    };
    match schema.takes_raw_text(name) {
        None => Err(ConfigFault::UnknownBackendSetting(name.to_owned())),
        Some(true) => Ok(raw),
        Some(false) => parsed().map_err(|_| ConfigFault::BackendValueNotConstant(name.to_owned())),
    }
}
