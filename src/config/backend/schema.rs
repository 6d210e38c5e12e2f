//! The shape of a backend's settings, and conversion to it.

use std::collections::BTreeMap;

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

/// Attributes of one shape.
pub(super) type Group = (Shape, &'static [&'static str]);

#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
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
        match self.shape(name)? {
            Shape::Block(_) => None,
            shape => Some(matches!(shape, Shape::String | Shape::Number | Shape::Bool)),
        }
    }

    /// Checks names and converts to the schema's types. Nested blocks arrive as `Value::Object`.
    ///
    /// Null attributes are dropped, in nested objects too; sets are sorted and deduplicated. The error
    /// names the attribute and never shows a value, as values are secrets.
    pub fn convert(
        &self,
        settings: BTreeMap<String, Value>,
    ) -> Result<BTreeMap<String, Value>, String> {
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

    pub(super) fn attributes(&self) -> impl Iterator<Item = (&'static str, Shape)> {
        self.groups
            .iter()
            .flat_map(|(shape, names)| names.iter().map(|name| (*name, *shape)))
    }

    pub(super) fn shape(&self, name: &str) -> Option<Shape> {
        self.attributes()
            .find(|(known, _)| *known == name)
            .map(|(_, shape)| shape)
    }

    fn convert_below(&self, prefix: &str, settings: Settings) -> Result<Settings, String> {
        let mut converted = Settings::new();
        for (name, value) in settings {
            let path = format!("{prefix}{name}");
            let shape = self
                .shape(&name)
                .ok_or_else(|| format!("the backend has no setting named {path:?}"))?;
            if value != Value::Null {
                converted.insert(name, shape.convert(&path, value)?);
            }
        }
        Ok(converted)
    }

    fn convert_nested(&self, path: &str, members: Settings) -> Result<Value, String> {
        let converted = self.convert_below(&format!("{path}."), members)?;
        match self.missing(&converted).first() {
            Some(name) => Err(format!("the backend setting {path:?} needs {name:?}")),
            None => Ok(Value::Object(converted)),
        }
    }
}

impl Shape {
    fn convert(self, path: &str, value: Value) -> Result<Value, String> {
        let strings = || Box::new(Type::String);
        let (wanted, value) = match (self, value) {
            (Shape::Object(schema), Value::Object(mut members)) => {
                members.retain(|name, _| schema.shape(name).is_some());
                return schema.convert_nested(path, members);
            }
            (Shape::Block(schema), Value::Object(members)) => {
                return schema.convert_nested(path, members);
            }
            // This conversion fails, with the usual words.
            (Shape::Object(_) | Shape::Block(_), value) => (Type::Map(Box::new(Type::Any)), value),
            // Raw text from a flag has not been through the evaluator.
            (Shape::String, Value::String(text)) => return Ok(Value::String(normalize(text))),
            (Shape::String, value) => (Type::String, value),
            (Shape::Number, value) => (Type::Number, value),
            (Shape::Bool, value) => (Type::Bool, value),
            (Shape::StringList, value) => (Type::List(strings()), value),
            (Shape::StringSet, value) => (Type::Set(strings()), value),
            (Shape::StringMap, value) => (Type::Map(strings()), value),
            (Shape::Any, value) => (Type::Any, value),
        };
        wanted
            .convert(value)
            .map_err(|error| format!("the backend setting {path:?} is unsuitable: {error}"))
    }
}
