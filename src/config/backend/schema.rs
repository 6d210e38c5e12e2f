//! The types of a backend's settings, and conversion to them.

use std::collections::BTreeMap;

use super::error::SettingError;
use crate::config::eval::Type;
use crate::model::value::{Value, normalize};

pub(super) type Settings = BTreeMap<String, Value>;

/// The attributes of a backend, or of an object or block inside it.
#[derive(Debug)]
pub struct Schema {
    pub(super) groups: &'static [Group],
    /// Attributes that no environment variable can stand in for.
    pub(super) required: &'static [&'static str],
}

/// Attributes of one type.
pub(super) type Group = (SettingType, &'static [&'static str]);

#[derive(Clone, Copy, Debug)]
pub(super) enum SettingType {
    String,
    Number,
    Bool,
    StringList,
    StringSet,
    StringMap,
    /// Kept as written, and saved together with its type.
    Any,
    /// Written `name = { ... }`. The engines discard members that they do not know.
    Object(&'static Schema),
    /// Written `name { ... }`, at most once. An unknown member is an error.
    Block(&'static Schema),
}

impl Schema {
    /// How `-backend-config=name=value` is read: `Some(true)` raw text, `Some(false)` an HCL expression,
    /// `None` unknown name.
    pub fn takes_raw_text(&self, name: &str) -> Option<bool> {
        match self.type_of(name)? {
            SettingType::Block(_) => None,
            kind => Some(matches!(
                kind,
                SettingType::String | SettingType::Number | SettingType::Bool
            )),
        }
    }

    /// Checks names and converts to the schema's types. Nested blocks arrive as `Value::Object`.
    ///
    /// Null attributes are dropped, in nested objects too; sets are sorted and deduplicated. The error
    /// names the attribute and never shows a value, as values are secrets.
    pub fn convert(
        &self,
        settings: BTreeMap<String, Value>,
    ) -> Result<BTreeMap<String, Value>, SettingError> {
        self.convert_below("", settings)
    }

    /// Required attributes that converted settings lack. Those with a fallback in the environment, such as
    /// the `address` of `http` and the `region` of `s3`, are never among them.
    pub fn missing(&self, settings: &BTreeMap<String, Value>) -> Vec<&'static str> {
        self.required
            .iter()
            .copied()
            .filter(|name| !settings.contains_key(*name))
            .collect()
    }

    pub(super) fn attributes(&self) -> impl Iterator<Item = (&'static str, SettingType)> {
        self.groups
            .iter()
            .flat_map(|(kind, names)| names.iter().map(|name| (*name, *kind)))
    }

    pub(super) fn type_of(&self, name: &str) -> Option<SettingType> {
        self.attributes()
            .find(|(known, _)| *known == name)
            .map(|(_, kind)| kind)
    }

    fn convert_below(&self, prefix: &str, settings: Settings) -> Result<Settings, SettingError> {
        let mut converted = Settings::new();
        for (name, value) in settings {
            let path = format!("{prefix}{name}");
            let kind = self
                .type_of(&name)
                .ok_or_else(|| SettingError::Unknown(path.clone()))?;
            if value != Value::Null {
                converted.insert(name, kind.convert(&path, value)?);
            }
        }
        Ok(converted)
    }

    fn convert_nested(&self, path: &str, members: Settings) -> Result<Value, SettingError> {
        let converted = self.convert_below(&format!("{path}."), members)?;
        match self.missing(&converted).first() {
            Some(member) => Err(SettingError::Incomplete {
                path: path.to_owned(),
                member,
            }),
            None => Ok(Value::object(converted)),
        }
    }
}

impl SettingType {
    fn convert(self, path: &str, value: Value) -> Result<Value, SettingError> {
        let strings = || Box::new(Type::String);
        let (wanted, value) = match (self, value) {
            (SettingType::Object(schema), Value::Object(members)) => {
                let mut members = members.into_owned();
                members.retain(|name, _| schema.type_of(name).is_some());
                return schema.convert_nested(path, members);
            }
            (SettingType::Block(schema), Value::Object(members)) => {
                return schema.convert_nested(path, members.into_owned());
            }
            // This conversion fails, with the usual words.
            (SettingType::Object(_) | SettingType::Block(_), value) => {
                (Type::Map(Box::new(Type::Any)), value)
            }
            // Raw text from a flag has not been through the evaluator.
            (SettingType::String, Value::String(text)) => {
                return Ok(Value::String(normalize(text)));
            }
            (SettingType::String, value) => (Type::String, value),
            (SettingType::Number, value) => (Type::Number, value),
            (SettingType::Bool, value) => (Type::Bool, value),
            (SettingType::StringList, value) => (Type::List(strings()), value),
            (SettingType::StringSet, value) => (Type::Set(strings()), value),
            (SettingType::StringMap, value) => (Type::Map(strings()), value),
            (SettingType::Any, value) => (Type::Any, value),
        };
        wanted
            .convert(value)
            .map_err(|cause| SettingError::Unsuitable {
                path: path.to_owned(),
                cause,
            })
    }
}
