//! Type constraints, as in a variable's `type`, and conversion to them.

use std::collections::BTreeMap;

use hcl::edit::expr::{Expression, ObjectKey};

use super::convert::{into_set, mismatch, to_bool, to_number, to_text, unified, unify};
use super::error::{EvalError, Result, invalid};
use super::expression::Evaluator;
use super::large_objects;
use super::limits::Budget;
use super::parse;
use super::scope::Constants;
use crate::model::shared::Shared;
use crate::model::value::Value;

#[derive(Clone, Debug)]
pub enum Type {
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    /// Each attribute's type and, if it is optional, its default (null when none is given).
    Object(BTreeMap<String, (Type, Option<Value>)>),
}

impl Type {
    pub fn parse(text: &str) -> Result<Type, EvalError> {
        let parsed = parse::expression(text)?;
        // These two shorthands only stand for a whole constraint.
        match &parsed.tree {
            Expression::Variable(name) if name.as_str() == "list" => {
                Ok(Type::List(Box::new(Type::Any)))
            }
            Expression::Variable(name) if name.as_str() == "map" => {
                Ok(Type::Map(Box::new(Type::Any)))
            }
            tree => read_type(
                tree,
                &mut Evaluator::new(&parsed.source, &Constants, &Budget::new()),
            ),
        }
    }

    /// For a type that stands as an argument in what `evaluator` is working on.
    pub(super) fn of_argument(written: &Expression, evaluator: &mut Evaluator<'_>) -> Result<Type> {
        read_type(written, evaluator)
    }

    /// Null fits every type. An object loses the attributes that the type lacks, and gains its defaults.
    pub fn convert(&self, value: Value) -> Result<Value, EvalError> {
        self.convert_within(value, &Budget::new())
    }

    pub(super) fn convert_within(&self, value: Value, budget: &Budget) -> Result<Value> {
        let convert_all = |element: &Type, items: Shared<Vec<Value>>| -> Result<Vec<Value>> {
            items
                .into_owned()
                .into_iter()
                .map(|item| element.convert_within(item, budget))
                .collect()
        };
        match (self, value) {
            (Type::Any, value) | (_, value @ Value::Null) => Ok(value),
            (Type::String, value) => to_text(&value).map(Value::String),
            (Type::Number, value) => to_number(&value).map(Value::Number),
            (Type::Bool, value) => to_bool(&value).map(Value::Bool),
            (Type::List(element), Value::List(items)) => {
                unified(convert_all(element, items)?).map(Value::list)
            }
            (Type::Set(element), Value::List(items)) => {
                into_set(convert_all(element, items)?).map(Value::list)
            }
            (Type::Tuple(elements), Value::List(items)) if elements.len() == items.len() => {
                let converted = elements
                    .iter()
                    .zip(items.into_owned())
                    .map(|(element, item)| element.convert_within(item, budget));
                converted.collect::<Result<_>>().map(Value::list)
            }
            (Type::Map(element), Value::Object(members)) => {
                let mut members = members.into_owned();
                for (key, member) in &mut members {
                    let given = std::mem::replace(member, Value::Null);
                    *member = element
                        .convert_within(given, budget)
                        .map_err(|error| within(key, error))?;
                }
                unify(members.values_mut().collect())?;
                Ok(Value::object(members))
            }
            (Type::Object(attributes), Value::Object(given)) => {
                let mut members = BTreeMap::new();
                for (name, (attribute, default)) in attributes {
                    let member = match (given.get(name).cloned(), default) {
                        (None | Some(Value::Null), Some(default)) => {
                            budget.charge(default).map(|()| default.clone())
                        }
                        (Some(member), _) => attribute.convert_within(member, budget),
                        (None, None) => Err(invalid("a value is required")),
                    };
                    members.insert(name.clone(), member.map_err(|error| within(name, error))?);
                }
                Ok(Value::object(members))
            }
            (Type::Tuple(elements), value) => {
                Err(mismatch(&format!("a tuple of {}", elements.len()), &value))
            }
            (Type::List(_) | Type::Set(_), value) => Err(mismatch("a list", &value)),
            (Type::Map(_) | Type::Object(_), value) => Err(mismatch("an object", &value)),
        }
    }
}

fn within(key: &str, error: EvalError) -> EvalError {
    match error {
        EvalError::Invalid(reason) => invalid(format!("attribute {key:?}: {reason}")),
        other => other,
    }
}

fn as_call(expression: &Expression) -> Option<(&str, Vec<&Expression>)> {
    match expression {
        Expression::FuncCall(call) if call.name.namespace.is_empty() => {
            Some((call.name.name.as_str(), call.args.iter().collect()))
        }
        _ => None,
    }
}

fn read_type(expression: &Expression, defaults: &mut Evaluator<'_>) -> Result<Type> {
    if let Expression::Variable(name) = expression {
        return match name.as_str() {
            "any" => Ok(Type::Any),
            "string" => Ok(Type::String),
            "number" => Ok(Type::Number),
            "bool" => Ok(Type::Bool),
            other => Err(invalid(format!("{other} is not a type"))),
        };
    }
    let (name, arguments) = as_call(expression)
        .ok_or_else(|| invalid("expected a type such as string or list(string), without quotes"))?;
    let misapplied = || invalid(format!("{name}(...) with these arguments is not a type"));
    match (name, arguments.as_slice()) {
        ("list", [element]) => Ok(Type::List(Box::new(read_type(element, defaults)?))),
        ("set", [element]) => Ok(Type::Set(Box::new(read_type(element, defaults)?))),
        ("map", [element]) => Ok(Type::Map(Box::new(read_type(element, defaults)?))),
        ("tuple", [Expression::Array(elements)]) => elements
            .iter()
            .map(|element| read_type(element, defaults))
            .collect::<Result<_>>()
            .map(Type::Tuple),
        ("object", [attributes]) => large_objects::entries(attributes)
            .ok_or_else(misapplied)?
            .into_iter()
            .map(|(key, attribute)| match key {
                ObjectKey::Ident(name) => Ok((
                    name.as_str().to_owned(),
                    read_attribute(attribute, defaults)?,
                )),
                ObjectKey::Expression(_) => Err(invalid(
                    "the attributes of an object type need distinct, bare names",
                )),
            })
            .collect::<Result<_>>()
            .map(Type::Object),
        _ => Err(misapplied()),
    }
}

fn read_attribute(
    expression: &Expression,
    defaults: &mut Evaluator<'_>,
) -> Result<(Type, Option<Value>)> {
    let Some(("optional", arguments)) = as_call(expression) else {
        return Ok((read_type(expression, defaults)?, None));
    };
    let (attribute, default) = match arguments.as_slice() {
        [attribute] => (read_type(attribute, defaults)?, Value::Null),
        [attribute, default] => (read_type(attribute, defaults)?, defaults.value(default)?),
        _ => return Err(invalid("optional takes a type and at most one default")),
    };
    let default = attribute.convert_within(default, defaults.budget)?;
    Ok((attribute, Some(default)))
}
