//! The values of the configuration language.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use unicode_normalization::UnicodeNormalization;

use super::shared::{Extent, Shared};

/// A known value. Tuples, lists and sets (in sorted order) are all `List`; maps and objects are `Object`.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Number(f64),
    String(String),
    List(Shared<Vec<Value>>),
    Object(Shared<BTreeMap<String, Value>>),
}

/// From here on an `f64` no longer tells neighbouring integers apart.
pub(crate) const EXACT_INTEGER_LIMIT: f64 = (1u64 << 53) as f64;

impl Value {
    pub fn list(items: Vec<Value>) -> Value {
        Value::List(items.into())
    }

    pub fn object(members: BTreeMap<String, Value>) -> Value {
        Value::Object(members.into())
    }

    /// A collection is measured once, and remembers the result.
    pub fn extent(&self) -> Extent {
        let contents = match self {
            Value::Null | Value::Bool(_) | Value::Number(_) => Extent::default(),
            Value::String(text) => Extent {
                bytes: text.len(),
                depth: 0,
            },
            Value::List(items) => {
                items.extent(|items| extent_of_members(items.iter().map(|item| ("", item))))
            }
            Value::Object(members) => members.extent(|members| {
                extent_of_members(members.iter().map(|(key, member)| (key.as_str(), member)))
            }),
        };
        Extent {
            bytes: contents.bytes.saturating_add(size_of::<Value>()),
            ..contents
        }
    }

    /// Strings and keys are put in Unicode NFC, as Terraform does with all text.
    pub fn from_json(json: &Json) -> Value {
        match json {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(*flag),
            Json::Number(number) => number.as_f64().map_or(Value::Null, Value::Number),
            Json::String(text) => Value::String(normalize(text.clone())),
            Json::Array(items) => Value::List(items.iter().map(Value::from_json).collect()),
            Json::Object(members) => Value::Object(
                members
                    .iter()
                    .map(|(key, member)| (normalize(key.clone()), Value::from_json(member)))
                    .collect(),
            ),
        }
    }

    /// Whole numbers are written without a fraction.
    pub fn to_json(&self) -> Json {
        match self {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Number(number)
                if number.fract() == 0.0 && number.abs() <= EXACT_INTEGER_LIMIT =>
            {
                Json::from(*number as i64)
            }
            Value::Number(number) => Json::from(*number),
            Value::String(text) => Json::String(text.clone()),
            Value::List(items) => items.iter().map(Value::to_json).collect(),
            Value::Object(members) => members
                .iter()
                .map(|(key, member)| (key.clone(), member.to_json()))
                .collect(),
        }
    }

    /// Strings as they are, numbers and bools as Terraform converts them; None for null and collections.
    pub fn as_text(&self) -> Option<String> {
        match self {
            Value::Bool(flag) => Some(flag.to_string()),
            Value::Number(number) => Some(number.to_string()),
            Value::String(text) => Some(text.clone()),
            Value::Null | Value::List(_) | Value::Object(_) => None,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "bool",
            Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::List(_) => "list",
            Value::Object(_) => "object",
        }
    }
}

fn extent_of_members<'a>(members: impl Iterator<Item = (&'a str, &'a Value)>) -> Extent {
    members.fold(Extent::default(), |sum, (key, member)| {
        let Extent { bytes, depth } = member.extent();
        Extent {
            bytes: sum.bytes.saturating_add(key.len()).saturating_add(bytes),
            depth: sum.depth.max(depth + 1),
        }
    })
}

/// The Unicode NFC form of `text`.
pub(crate) fn normalize(text: String) -> String {
    if text.is_ascii() {
        text
    } else {
        text.nfc().collect()
    }
}
