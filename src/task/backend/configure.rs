//! Compares the backend block and its flags with what was saved, by the engines' rules.

use super::scratch_engine::ScratchRoot;
use super::{Active, Backend, Writes, local_state};
use crate::config::backend::{Schema, is_known_type};
use crate::config::backend_block::{self, Settings};
use crate::config::eval::EvalError;
use crate::config::module::Site;
use crate::format::saved_backend::SavedBackend;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::value::Value;

pub(super) enum Outcome {
    Use(Active),
    HandOver(&'static str),
}

const CLOUD: &str = "cloud";
const MIGRATE: Outcome = Outcome::HandOver("migrate state");

impl Backend<'_> {
    pub(super) async fn configure(
        &self,
        saved: Option<SavedBackend>,
        writes: &mut Writes,
    ) -> Result<Outcome> {
        let (shape, block) = (
            &self.cx.settings.options.shape,
            self.scope.module.backend.as_ref(),
        );
        let is_checked =
            !shape.skips_backend || self.cx.settings.dialect().checks_unused_backend_type;
        if let Some((kind, _)) = block.filter(|(kind, _)| {
            is_checked
                && !is_known_type(kind, self.is_tofu())
                && !self.cx.settings.engine.grammar().is_newer
        }) {
            let detail = format!(
                "{} has no backend named {kind:?}.",
                self.cx.settings.dialect().product
            );
            return Err(Diagnostic::error("Unsupported backend type", detail)
                .hint("correct the block's label"));
        }
        if shape.skips_backend {
            return Ok(Outcome::Use(saved.map_or_else(
                Active::default_local,
                |saved| Active {
                    settings: self.settings_of(&saved),
                    kind: saved.kind,
                },
            )));
        }
        if block.is_none() && !shape.backend_config.is_empty() {
            self.root.report(Diagnostic::warning(
                "Missing backend configuration",
                "-backend-config was given, but the root has no backend block.",
            ));
        }
        match (block, saved.filter(|_| !shape.reconfigures)) {
            (Some((kind, site)), saved) => self.configure_block(kind, *site, saved, writes).await,
            (None, None) => Ok(Outcome::Use(Active::default_local())),
            (None, Some(saved)) => self.changed(
                &saved.kind,
                "local",
                format!(
                    "The {:?} backend was set up here, and its block is gone.",
                    saved.kind
                ),
            ),
        }
    }

    async fn configure_block(
        &self,
        kind: &str,
        site: Site,
        saved: Option<SavedBackend>,
        writes: &mut Writes,
    ) -> Result<Outcome> {
        let (shape, schema) = (&self.cx.settings.options.shape, self.schema(kind));
        if kind == CLOUD
            && (!shape.backend_config.is_empty() || shape.reconfigures || shape.migrates_state)
        {
            let detail = "-backend-config, -reconfigure, -migrate-state and -force-copy do not apply to a cloud block.";
            return Err(Diagnostic::error("Invalid flag for a cloud block", detail)
                .hint("change the block itself, and run without the flag"));
        }
        let block = match backend_block::read(self.scope, site)? {
            Ok(block) if schema.is_none() && (block.has_unknown_blocks || kind == CLOUD) => {
                return Ok(Outcome::HandOver("save this kind of backend"));
            }
            Ok(block) => convert(schema, block.settings)?,
            Err(EvalError::Unsupported(name)) if self.cx.settings.engine.binary.is_some() => {
                self.root.report(Diagnostic::warning(
                    "The backend was left to the engine",
                    format!("tfinit does not implement {name}."),
                ));
                return Ok(Outcome::HandOver("evaluate the backend block"));
            }
            Err(error) => return Err(self.scope.explain("backend block", &error).into()),
        };
        let has_flags = !shape.backend_config.is_empty();
        let mut merged = block.clone();
        merged.extend(backend_block::overrides(
            &shape.backend_config,
            schema,
            self.root,
        )?);
        let active = Active {
            kind: kind.to_owned(),
            settings: convert(schema, merged)?,
        };
        let same_kind = saved.as_ref().filter(|saved| saved.kind == kind);
        let has_same_values = same_kind
            .is_some_and(|saved| loosely(&self.settings_of(saved)) == loosely(&active.settings));

        // Without flags and without a table, the engine takes the file as it is and adds the hash itself.
        let hash = match schema {
            Some(schema) => Some(schema.hash(kind, &block).into()),
            None if has_flags
                || (same_kind.is_some_and(|saved| saved.hash.is_some()) && !has_same_values) =>
            {
                Some(
                    ScratchRoot::block_hash(
                        self.cx,
                        self.root,
                        &Active {
                            kind: kind.to_owned(),
                            settings: block,
                        },
                    )
                    .await?,
                )
            }
            None => same_kind.and_then(|saved| saved.hash),
        };
        let is_same_block = same_kind
            .is_some_and(|saved| saved.hash == hash && (hash.is_some() || has_same_values));
        match saved {
            // Values from earlier flags are kept.
            Some(saved) if is_same_block && (!has_flags || has_same_values) => {
                return Ok(Outcome::Use(Active {
                    settings: self.settings_of(&saved),
                    ..active
                }));
            }
            Some(saved) if has_same_values || (saved.kind == CLOUD && kind == CLOUD) => {}
            Some(saved) if saved.kind == kind => {
                return self.changed(
                    kind,
                    kind,
                    "The backend's settings differ from those that it was set up with.".to_owned(),
                );
            }
            Some(saved) => {
                return self.changed(
                    &saved.kind,
                    kind,
                    format!(
                        "The {:?} backend was set up here, and the block now says {kind:?}.",
                        saved.kind
                    ),
                );
            }
            None if local_state::would_be_stranded(self.cx, self.root, &active)? => {
                return self.migrate_local_state();
            }
            None => {}
        }
        if let Some(name) = self.missing(schema, &active) {
            if self.may_prompt()
                && self.cx.settings.engine.binary.is_some()
                && std::io::IsTerminal::is_terminal(&std::io::stdin())
            {
                return Ok(Outcome::HandOver("ask for a backend setting"));
            }
            let error = Diagnostic::error(
                "Missing backend setting",
                format!("The {kind} backend requires {name:?}."),
            );
            return Err(error.hint(format!(
                "set it in the block, or with -backend-config={name}=VALUE"
            )));
        }
        let config = schema.map_or_else(
            || Value::Object(active.settings.clone()).to_json(),
            |schema| schema.to_saved(&active.settings),
        );
        writes.saved = Some(SavedBackend {
            kind: kind.to_owned(),
            config,
            hash,
        });
        Ok(Outcome::Use(active))
    }

    /// A file that another version of the engine wrote may not fit the table, and is then taken as it is.
    fn settings_of(&self, saved: &SavedBackend) -> Settings {
        let converted = self
            .schema(&saved.kind)
            .and_then(|schema| schema.read_saved(&saved.config).ok());
        converted.unwrap_or_else(|| match Value::from_json(&saved.config) {
            Value::Object(settings) => settings
                .into_iter()
                .filter(|(_, value)| *value != Value::Null)
                .collect(),
            _ => Settings::new(),
        })
    }

    fn missing(&self, schema: Option<&Schema>, active: &Active) -> Option<&'static str> {
        let (name, variables): (_, &[&str]) = match active.kind.as_str() {
            "http" => ("address", &["TF_HTTP_ADDRESS"]),
            "s3" => ("region", &["AWS_REGION", "AWS_DEFAULT_REGION"]),
            CLOUD => ("organization", &["TF_CLOUD_ORGANIZATION"]),
            _ => ("", &[]),
        };
        let is_unset = !name.is_empty()
            && active.text(name).is_none()
            && variables
                .iter()
                .all(|variable| self.cx.settings.variable(variable).is_none());
        schema
            .and_then(|schema| schema.missing(&active.settings).first().copied())
            .or(is_unset.then_some(name))
    }

    fn changed(&self, from: &str, to: &str, detail: String) -> Result<Outcome> {
        let involves_cloud = from == CLOUD || to == CLOUD;
        if self.cx.settings.options.shape.migrates_state || (involves_cloud && self.may_prompt()) {
            return Ok(MIGRATE);
        }
        Err(Diagnostic::error("Backend configuration changed", detail).hint(match involves_cloud {
            true => "run with input enabled, so that the engine can ask how to migrate the state",
            false => "run with -migrate-state to copy the state over, or with -reconfigure to switch without it",
        }))
    }

    fn migrate_local_state(&self) -> Result<Outcome> {
        if self.may_prompt() || self.cx.settings.options.shape.migrates_state {
            return Ok(MIGRATE);
        }
        let detail = "This root has local state, which the new backend would hide, and -input=false rules out asking for approval to migrate it.";
        Err(Diagnostic::error("State migration is needed", detail)
            .hint("run with -force-copy to copy it to the backend, or move the state file away"))
    }
}

fn convert(schema: Option<&Schema>, mut settings: Settings) -> Result<Settings> {
    let Some(schema) = schema else {
        settings.retain(|_, value| *value != Value::Null);
        return Ok(settings);
    };
    schema
        .convert(settings)
        .map_err(|reason: crate::config::backend::SettingError| {
            Diagnostic::error("Invalid backend configuration", reason)
                .hint("check it against the backend's manual")
        })
}

/// Without a table, types are unknown: scalars compare as text, and unset members do not count.
fn loosely(settings: &Settings) -> Settings {
    fn value(of: &Value) -> Value {
        match of {
            Value::List(items) => Value::List(items.iter().map(value).collect()),
            Value::Object(members) => Value::Object(loosely(members)),
            scalar => scalar.as_text().map_or(Value::Null, Value::String),
        }
    }
    let is_set = |value: &Value| *value != Value::Null && *value != Value::List(Vec::new());
    settings
        .iter()
        .map(|(name, of)| (name.clone(), value(of)))
        .filter(|(_, value)| is_set(value))
        .collect()
}
