//! Terraform's automatic conversions between values.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use super::error::{EvalError, Result, invalid, unsupported};
use crate::model::value::{EXACT_INTEGER_LIMIT, Value, normalize};

/// Decimal digits that survive a trip through an `f64`.
pub(super) const EXACT_DIGITS: usize = 15;

pub(super) fn string(text: impl Into<String>) -> Value {
    Value::String(normalize(text.into()))
}

/// Terraform's numbers have 512 bits, so one that an `f64` would round to another integer is refused.
pub(super) fn number(number: f64) -> Result<Value> {
    if number.abs() < EXACT_INTEGER_LIMIT {
        Ok(Value::Number(number))
    } else {
        Err(too_precise())
    }
}

pub(super) fn too_precise() -> EvalError {
    unsupported("numbers of more than 15 digits")
}

pub(super) fn mismatch(wanted: &str, found: &Value) -> EvalError {
    invalid(format!("expected {wanted}, found {}", found.type_name()))
}

pub(super) fn to_text(value: &Value) -> Result<String> {
    let text = value.as_text().ok_or_else(|| mismatch("a string", value))?;
    let is_fraction = matches!(value, Value::Number(number) if number.fract() != 0.0);
    if is_fraction
        && text
            .trim_start_matches(['-', '0', '.'])
            .replace('.', "")
            .len()
            > EXACT_DIGITS
    {
        return Err(too_precise());
    }
    Ok(text)
}

pub(super) fn to_number(value: &Value) -> Result<f64> {
    match value {
        Value::Number(number) => Ok(*number),
        Value::String(text) => {
            // Rust would also read "nan" and "infinity".
            let is_decimal = text
                .bytes()
                .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
            match text.parse::<f64>() {
                Ok(parsed) if is_decimal && parsed.abs() < EXACT_INTEGER_LIMIT => Ok(parsed),
                Ok(_) if is_decimal => Err(too_precise()),
                _ => Err(invalid("expected a number, found a string that is not one")),
            }
        }
        _ => Err(mismatch("a number", value)),
    }
}

pub(super) fn to_integer(value: &Value) -> Result<i64> {
    let number = to_number(value)?;
    if number.fract() == 0.0 {
        Ok(number as i64)
    } else {
        Err(invalid("expected a whole number"))
    }
}

pub(super) fn to_bool(value: &Value) -> Result<bool> {
    match value {
        Value::Bool(flag) => Ok(*flag),
        Value::String(text) if text == "true" || text == "1" => Ok(true),
        Value::String(text) if text == "false" || text == "0" => Ok(false),
        _ => Err(mismatch("a bool", value)),
    }
}

pub(super) fn to_list(value: &Value) -> Result<&[Value]> {
    match value {
        Value::List(items) => Ok(items),
        _ => Err(mismatch("a list", value)),
    }
}

pub(super) fn to_object(value: &Value) -> Result<&BTreeMap<String, Value>> {
    match value {
        Value::Object(members) => Ok(members),
        _ => Err(mismatch("an object", value)),
    }
}

/// Converts values in place to one common type, as the elements of a list or the results of a conditional need.
pub(super) fn unify(mut values: Vec<&mut Value>) -> Result<()> {
    values.retain(|value| **value != Value::Null);
    let Some(first) = values.first() else {
        return Ok(());
    };
    let kind = first.type_name();
    let is_collection = |value: &&mut Value| matches!(value, Value::List(_) | Value::Object(_));

    if values.iter().any(|value| value.type_name() != kind) {
        if values.iter().any(is_collection)
            || !values.iter().any(|value| matches!(value, Value::String(_)))
        {
            return Err(invalid("the values have no type in common"));
        }
        for value in values {
            *value = Value::String(to_text(value)?);
        }
        return Ok(());
    }
    if !is_collection(first) {
        return Ok(());
    }

    // Collections of one shape agree member by member. Others become lists or maps of a single type.
    let one_shape = values.iter().all(|value| same_shape(value, first));
    let mut groups: Vec<Vec<&mut Value>> = Vec::new();
    for value in values {
        let members: Vec<&mut Value> = match value {
            Value::List(items) => items.to_mut().iter_mut().collect(),
            Value::Object(members) => members.to_mut().values_mut().collect(),
            _ => Vec::new(),
        };
        for (position, member) in members.into_iter().enumerate() {
            match groups.get_mut(if one_shape { position } else { 0 }) {
                Some(group) => group.push(member),
                None => groups.push(vec![member]),
            }
        }
    }
    groups.into_iter().try_for_each(unify)
}

fn same_shape(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::List(left), Value::List(right)) => left.len() == right.len(),
        (Value::Object(left), Value::Object(right)) => left.keys().eq(right.keys()),
        _ => false,
    }
}

pub(super) fn unified(mut items: Vec<Value>) -> Result<Vec<Value>> {
    unify(items.iter_mut().collect())?;
    Ok(items)
}

/// The distinct items, in the order in which Terraform walks a set.
pub(super) fn into_set(items: Vec<Value>) -> Result<Vec<Value>> {
    let mut items = unified(items)?;
    if items
        .iter()
        .any(|item| matches!(item, Value::List(_) | Value::Object(_)))
    {
        items.sort_by_cached_key(|item| (*item == Value::Null, item.to_json().to_string()));
    } else {
        items.sort_by(|left, right| match (left, right) {
            (Value::String(left), Value::String(right)) => left.cmp(right),
            (Value::Number(left), Value::Number(right)) => left.total_cmp(right),
            (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
            (Value::Null, Value::Null) => Ordering::Equal,
            (Value::Null, _) => Ordering::Greater,
            _ => Ordering::Less,
        });
    }
    items.dedup();
    Ok(items)
}
