//! Functions over lists and maps.

use std::collections::{BTreeMap, HashSet};

use super::call::{Call, Function, MANY};
use super::strings::graphemes;
use crate::config::eval::convert::{
    mismatch, to_bool, to_list, to_object, to_text, unified, unify,
};
use crate::config::eval::error::{Result, invalid};
use crate::model::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("alltrue", 1..=1, |call| {
        Ok(Value::Bool(!truths(call)?.contains(&false)))
    }),
    ("anytrue", 1..=1, |call| {
        Ok(Value::Bool(truths(call)?.contains(&true)))
    }),
    ("chunklist", 2..=2, chunk_list),
    ("coalesce", 1..=MANY, coalesce),
    ("coalescelist", 1..=MANY, coalesce_list),
    ("compact", 1..=1, compact),
    ("concat", 1..=MANY, |call| {
        Ok(Value::list(
            call.arguments
                .iter()
                .map(to_list)
                .collect::<Result<Vec<_>>>()?
                .concat(),
        ))
    }),
    ("contains", 2..=2, contains),
    ("distinct", 1..=1, distinct),
    ("element", 2..=2, element),
    ("flatten", 1..=1, |call| {
        Ok(Value::list(flatten(call.list(0)?)))
    }),
    ("index", 2..=2, index),
    ("keys", 1..=1, |call| {
        Ok(Value::list(
            call.object(0)?.keys().cloned().map(Value::String).collect(),
        ))
    }),
    ("length", 1..=1, length),
    ("lookup", 2..=3, lookup),
    ("merge", 0..=MANY, merge),
    ("nonsensitive", 1..=1, |call| Ok(call.value(0).clone())),
    ("one", 1..=1, one),
    ("reverse", 1..=1, |call| {
        Ok(Value::list(call.list(0)?.iter().rev().cloned().collect()))
    }),
    ("slice", 3..=3, slice),
    ("sort", 1..=1, sort),
    ("tolist", 1..=1, to_uniform_list),
    ("tomap", 1..=1, to_uniform_map),
    ("values", 1..=1, |call| {
        Ok(Value::list(call.object(0)?.values().cloned().collect()))
    }),
    ("zipmap", 2..=2, zip_map),
];

fn truths(call: &Call<'_>) -> Result<Vec<bool>> {
    call.list(0)?
        .iter()
        .map(|item| {
            if *item == Value::Null {
                Ok(false)
            } else {
                to_bool(item)
            }
        })
        .collect()
}

fn chunk_list(call: &Call<'_>) -> Result<Value> {
    let items = unified(call.list(0)?.to_vec())?;
    let size = usize::try_from(call.integer(1)?).map_err(|_| invalid("the size is negative"))?;
    let chunks = items.chunks(if size == 0 { usize::MAX } else { size });
    Ok(Value::list(
        chunks.map(|chunk| Value::list(chunk.to_vec())).collect(),
    ))
}

fn is_blank(value: &Value) -> bool {
    *value == Value::Null || matches!(value, Value::String(text) if text.is_empty())
}

fn coalesce(call: &Call<'_>) -> Result<Value> {
    let found = unified(call.arguments.to_vec())?
        .into_iter()
        .find(|argument| !is_blank(argument));
    found.ok_or_else(|| invalid("every argument is null or empty"))
}

fn coalesce_list(call: &Call<'_>) -> Result<Value> {
    let lists = call
        .arguments
        .iter()
        .map(to_list)
        .collect::<Result<Vec<_>>>()?;
    let found = lists.into_iter().find(|items| !items.is_empty());
    found
        .map(|items| Value::list(items.to_vec()))
        .ok_or_else(|| invalid("every list is empty"))
}

fn compact(call: &Call<'_>) -> Result<Value> {
    let kept = call.list(0)?.iter().filter(|item| !is_blank(item));
    kept.map(|item| to_text(item).map(Value::String))
        .collect::<Result<_>>()
        .map(Value::list)
}

fn contains(call: &Call<'_>) -> Result<Value> {
    let dialect = call.caller.scope.dialect();
    let takes_null = dialect.is_some_and(|dialect| dialect.contains_takes_null);
    match call.value(1) {
        Value::Null if !takes_null => Err(invalid("the value to look for is null")),
        wanted => Ok(Value::Bool(call.list(0)?.contains(wanted))),
    }
}

fn distinct(call: &Call<'_>) -> Result<Value> {
    let mut items = unified(call.list(0)?.to_vec())?;
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.to_json().to_string()));
    Ok(Value::list(items))
}

fn element(call: &Call<'_>) -> Result<Value> {
    let items = call.list(0)?;
    let position = call.integer(1)?.checked_rem_euclid(items.len() as i64);
    position
        .and_then(|position| items.get(position as usize))
        .cloned()
        .ok_or_else(|| invalid("the list is empty"))
}

fn flatten(items: &[Value]) -> Vec<Value> {
    let leaves = |item: &Value| match item {
        Value::List(nested) => flatten(nested),
        leaf => vec![leaf.clone()],
    };
    items.iter().flat_map(leaves).collect()
}

fn index(call: &Call<'_>) -> Result<Value> {
    let position = call.list(0)?.iter().position(|item| item == call.value(1));
    position
        .map(|position| Value::Number(position as f64))
        .ok_or_else(|| invalid("the item is not in the list"))
}

fn length(call: &Call<'_>) -> Result<Value> {
    let length = match call.value(0) {
        Value::String(text) => graphemes(text)?.len(),
        Value::List(items) => items.len(),
        Value::Object(members) => members.len(),
        other => return Err(mismatch("a string or a collection", other)),
    };
    Ok(Value::Number(length as f64))
}

fn lookup(call: &Call<'_>) -> Result<Value> {
    let key = call.text(1)?;
    let found = call.object(0)?.get(&key).or(call.arguments.get(2));
    found
        .cloned()
        .ok_or_else(|| invalid(format!("the map has no key {key:?}")))
}

fn merge(call: &Call<'_>) -> Result<Value> {
    let mut merged = BTreeMap::new();
    for argument in call
        .arguments
        .iter()
        .filter(|argument| **argument != Value::Null)
    {
        merged.extend(to_object(argument)?.clone());
    }
    Ok(Value::object(merged))
}

fn one(call: &Call<'_>) -> Result<Value> {
    match call.list(0)? {
        [] => Ok(Value::Null),
        [only] => Ok(only.clone()),
        _ => Err(invalid("the list has more than one element")),
    }
}

fn slice(call: &Call<'_>) -> Result<Value> {
    let items = call.list(0)?;
    let bounds = usize::try_from(call.integer(1)?)
        .ok()
        .zip(usize::try_from(call.integer(2)?).ok());
    let part = bounds.and_then(|(start, end)| items.get(start..end));
    part.map(|part| Value::list(part.to_vec()))
        .ok_or_else(|| invalid("the range is outside the list"))
}

fn sort(call: &Call<'_>) -> Result<Value> {
    let mut texts = call
        .list(0)?
        .iter()
        .map(to_text)
        .collect::<Result<Vec<_>>>()?;
    texts.sort();
    Ok(Value::list(texts.into_iter().map(Value::String).collect()))
}

fn to_uniform_list(call: &Call<'_>) -> Result<Value> {
    if *call.value(0) == Value::Null {
        Ok(Value::Null)
    } else {
        unified(call.list(0)?.to_vec()).map(Value::list)
    }
}

fn to_uniform_map(call: &Call<'_>) -> Result<Value> {
    if *call.value(0) == Value::Null {
        return Ok(Value::Null);
    }
    let mut members = call.object(0)?.clone();
    unify(members.values_mut().collect())?;
    Ok(Value::object(members))
}

fn zip_map(call: &Call<'_>) -> Result<Value> {
    let (keys, values) = (call.list(0)?, call.list(1)?);
    if keys.len() != values.len() {
        return Err(invalid("the lists differ in length"));
    }
    let pairs = keys
        .iter()
        .zip(values)
        .map(|(key, value)| Ok((to_text(key)?, value.clone())));
    pairs.collect::<Result<_>>().map(Value::object)
}
