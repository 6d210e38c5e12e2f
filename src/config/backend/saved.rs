//! The `config` member of `.terraform/terraform.tfstate`.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::error::SettingError;
use super::schema::{Schema, SettingType, Settings};
use crate::model::value::Value;

impl Schema {
    /// The saved form of converted settings. Unset attributes are left out, which the engines read as null.
    pub fn to_saved(&self, settings: &BTreeMap<String, Value>) -> Json {
        let save = |name: &str, value: &Value| match (self.type_of(name), value) {
            (Some(SettingType::Any), _) => {
                json!({ "value": value.to_json(), "type": type_of(value) })
            }
            (
                Some(SettingType::Object(schema) | SettingType::Block(schema)),
                Value::Object(members),
            ) => schema.to_saved(members),
            _ => value.to_json(),
        };
        Json::Object(
            settings
                .iter()
                .map(|(name, value)| (name.clone(), save(name, value)))
                .collect(),
        )
    }

    /// Converted settings from a file that an engine or tfinit wrote.
    pub fn read_saved(&self, config: &Json) -> Result<BTreeMap<String, Value>, SettingError> {
        match Value::from_json(config) {
            Value::Object(settings) => self.convert(self.without_types(settings.into_owned())),
            _ => Err(SettingError::NotAnObject),
        }
    }

    fn without_types(&self, settings: Settings) -> Settings {
        let unwrap = |(name, value): (String, Value)| {
            let value = match (self.type_of(&name), value) {
                (Some(SettingType::Any), Value::Object(mut typed)) => {
                    typed.to_mut().remove("value").unwrap_or(Value::Null)
                }
                (
                    Some(SettingType::Object(schema) | SettingType::Block(schema)),
                    Value::Object(members),
                ) => Value::object(schema.without_types(members.into_owned())),
                (_, value) => value,
            };
            (name, value)
        };
        settings.into_iter().map(unwrap).collect()
    }
}

/// The type of a literal, in the engines' JSON notation.
fn type_of(value: &Value) -> Json {
    match value {
        Value::Null => json!("dynamic"),
        Value::Bool(_) | Value::Number(_) | Value::String(_) => json!(value.type_name()),
        Value::List(items) => json!(["tuple", items.iter().map(type_of).collect::<Json>()]),
        Value::Object(members) => {
            json!([
                "object",
                members
                    .iter()
                    .map(|(name, member)| (name.clone(), type_of(member)))
                    .collect::<Json>()
            ])
        }
    }
}
