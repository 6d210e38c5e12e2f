//! Evaluating what the outline found, in either syntax.

use super::eval::{self, Constants, EvalError, Literals, Scope};
use crate::format::json::Json;
use crate::format::outline::Expression;
use crate::model::value::Value;

/// An expression that has been taken out of its file.
#[derive(Clone)]
pub enum Deferred {
    Literal(Value),
    Native(String),
    /// A JSON value, whose strings are templates.
    Json(Value),
    /// A block's arguments, which make an object.
    Block(Vec<(String, Deferred)>),
}

impl Deferred {
    pub fn new(expression: &Expression<'_>) -> Self {
        match (expression.literal(), expression) {
            (Some(text), _) => Self::Literal(Value::String(text.into_owned())),
            (None, Expression::Native(text)) => {
                Self::Native(String::from_utf8_lossy(text).into_owned())
            }
            (None, Expression::Json(json)) => Self::Json(verbatim(json)),
        }
    }

    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value, EvalError> {
        match self {
            Self::Literal(value) => Ok(value.clone()),
            Self::Native(text) => eval::evaluate(text, scope),
            Self::Json(value) => fill_templates(value, scope),
            Self::Block(arguments) => arguments
                .iter()
                .map(|(name, argument)| Ok((name.clone(), argument.evaluate(scope)?)))
                .collect::<Result<_, _>>()
                .map(Value::Object),
        }
    }

    /// Where no references are allowed. JSON strings are then taken as they are.
    pub fn constant(&self) -> Result<Value, EvalError> {
        self.with_plain_json(&Constants)
    }

    /// Where functions are not allowed either.
    pub fn literal(&self) -> Result<Value, EvalError> {
        self.with_plain_json(&Literals)
    }

    fn with_plain_json(&self, scope: &dyn Scope) -> Result<Value, EvalError> {
        match self {
            Self::Json(value) => Ok(value.clone()),
            _ => self.evaluate(scope),
        }
    }

    /// The text of a type constraint, which JSON writes as a string.
    pub fn source_text(&self) -> String {
        match self {
            Self::Native(text) => text.clone(),
            Self::Literal(value) | Self::Json(value) => value.as_text().unwrap_or_default(),
            Self::Block(_) => String::new(),
        }
    }
}

pub fn constant(expression: &Expression<'_>) -> Option<Value> {
    match expression {
        Expression::Native(b"true") => Some(Value::Bool(true)),
        Expression::Native(b"false") => Some(Value::Bool(false)),
        _ => Deferred::new(expression).constant().ok(),
    }
}

/// An object's key: a bare name stands for itself.
pub fn key_name(key: &Expression<'_>) -> Option<String> {
    match (key.literal(), key.reference().as_deref()) {
        (Some(text), _) => Some(text.into_owned()),
        (None, Some([name])) => Some(name.clone()),
        _ => constant(key)?.as_text(),
    }
}

fn verbatim(json: &Json<'_>) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(value) => Value::Bool(*value),
        Json::Number(value) => Value::Number(*value),
        Json::String(text) => Value::String(text.to_string()),
        Json::Array(items) => Value::List(items.iter().map(verbatim).collect()),
        Json::Object(members) => Value::Object(
            members
                .iter()
                .map(|(key, value)| (key.to_string(), verbatim(value)))
                .collect(),
        ),
    }
}

fn fill_templates(value: &Value, scope: &dyn Scope) -> Result<Value, EvalError> {
    match value {
        Value::String(template) => eval::evaluate_template(template, scope),
        Value::List(items) => items
            .iter()
            .map(|item| fill_templates(item, scope))
            .collect::<Result<_, _>>()
            .map(Value::List),
        Value::Object(members) => {
            let member = |(key, value): (&String, &Value)| {
                let key = eval::evaluate_template(key, scope)?.as_text();
                let key = key.ok_or_else(|| {
                    EvalError::Invalid("an object's key must be a string".to_owned())
                })?;
                Ok((key, fill_templates(value, scope)?))
            };
            members
                .iter()
                .map(member)
                .collect::<Result<_, _>>()
                .map(Value::Object)
        }
        other => Ok(other.clone()),
    }
}
