//! A backend with its settings.

use crate::config::backend::Schema;
use crate::config::backend_block::Settings;
use crate::format::saved_backend::SavedBackend;
use crate::model::value::Value;

pub(super) const LOCAL: &str = "local";
pub(super) const CLOUD: &str = "cloud";
pub(super) const HTTP: &str = "http";
/// For a `cloud` block or a `remote` backend without a `hostname`.
pub(super) const DEFAULT_CLOUD_HOST: &str = "app.terraform.io";

/// Whether workspaces of this type of backend exist on a server, where the engine's `init` creates a missing one.
pub fn has_remote_workspaces(kind: &str) -> bool {
    [CLOUD, "remote"].contains(&kind)
}

/// The backend that later commands will use.
#[derive(Clone)]
pub(super) struct Active {
    pub kind: String,
    pub settings: Settings,
}

impl Active {
    pub fn default_local() -> Self {
        Self {
            kind: LOCAL.to_owned(),
            settings: Settings::new(),
        }
    }

    /// A file that another version of the engine wrote may not fit the table, and is then taken as it is.
    pub fn of_saved(saved: &SavedBackend, schema: Option<&Schema>) -> Self {
        let converted = schema.and_then(|schema| schema.read_saved(&saved.config).ok());
        let settings = converted.unwrap_or_else(|| match Value::from_json(&saved.config) {
            Value::Object(settings) => settings
                .into_owned()
                .into_iter()
                .filter(|(_, value)| *value != Value::Null)
                .collect(),
            _ => Settings::new(),
        });
        Self {
            kind: saved.kind.clone(),
            settings,
        }
    }

    pub fn to_saved(&self, schema: Option<&Schema>, hash: Option<u64>) -> SavedBackend {
        let config = match schema {
            Some(schema) => schema.to_saved(&self.settings),
            None => Value::object(self.settings.clone()).to_json(),
        };
        SavedBackend {
            kind: self.kind.clone(),
            config,
            hash,
        }
    }

    /// An empty setting counts as unset.
    pub fn text(&self, name: &str) -> Option<String> {
        self.settings
            .get(name)?
            .as_text()
            .filter(|text| !text.is_empty())
    }

    /// Without a table types are unknown, so scalars compare as text, and unset members do not count.
    pub fn has_values_of(&self, other: &Self) -> bool {
        self.kind == other.kind && loose_settings(&self.settings) == loose_settings(&other.settings)
    }
}

fn loose_settings(settings: &Settings) -> Settings {
    let is_set = |value: &Value| *value != Value::Null && *value != Value::list(Vec::new());
    let loose = settings
        .iter()
        .map(|(name, value)| (name.clone(), loose_value(value)));
    loose.filter(|(_, value)| is_set(value)).collect()
}

fn loose_value(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.iter().map(loose_value).collect()),
        Value::Object(members) => Value::object(loose_settings(members)),
        scalar => scalar.as_text().map_or(Value::Null, Value::String),
    }
}
