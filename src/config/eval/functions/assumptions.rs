//! The `assume…` functions. Of a known value they only check a claim, and give the value back.

use super::call::{Call, Function};
use crate::config::eval::convert::{into_set, unified};
use crate::config::eval::error::{Result, invalid};
use crate::model::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("assumeequal", 2..=2, |call| {
        let pair = unified(call.arguments.to_vec())?;
        upheld(pair[0] == pair[1], call.value(1).clone())
    }),
    ("assumenotnull", 1..=1, |call| {
        upheld(*call.value(0) != Value::Null, call.value(0).clone())
    }),
    ("assumestringprefix", 2..=2, |call| {
        let text = call.text(0)?;
        upheld(text.starts_with(&call.text(1)?), Value::String(text))
    }),
    ("assumelistlength", 3..=3, |call| between(call, list(call)?)),
    ("assumelistlengthmax", 2..=2, |call| {
        at_most(call, list(call)?)
    }),
    ("assumelistlengthmin", 2..=2, |call| {
        at_least(call, list(call)?)
    }),
    ("assumemaplength", 3..=3, |call| between(call, map(call)?)),
    ("assumemaplengthmax", 2..=2, |call| {
        at_most(call, map(call)?)
    }),
    ("assumemaplengthmin", 2..=2, |call| {
        at_least(call, map(call)?)
    }),
    ("assumesetlength", 3..=3, |call| between(call, set(call)?)),
    ("assumesetlengthmax", 2..=2, |call| {
        at_most(call, set(call)?)
    }),
    ("assumesetlengthmin", 2..=2, |call| {
        at_least(call, set(call)?)
    }),
];

/// The first argument, converted to the kind that the function is named for.
struct Collection {
    length: i64,
    value: Value,
}

fn list(call: &Call<'_>) -> Result<Collection> {
    unified(call.list(0)?.to_vec()).map(sequence)
}

fn set(call: &Call<'_>) -> Result<Collection> {
    into_set(call.list(0)?.to_vec()).map(sequence)
}

fn sequence(items: Vec<Value>) -> Collection {
    Collection {
        length: items.len() as i64,
        value: Value::list(items),
    }
}

fn map(call: &Call<'_>) -> Result<Collection> {
    let members = call.object(0)?;
    let values = unified(members.values().cloned().collect())?;
    Ok(Collection {
        length: members.len() as i64,
        value: Value::object(members.keys().cloned().zip(values).collect()),
    })
}

fn between(call: &Call<'_>, collection: Collection) -> Result<Value> {
    let bounds = call.integer(1)?..=call.integer(2)?;
    upheld(bounds.contains(&collection.length), collection.value)
}

fn at_most(call: &Call<'_>, collection: Collection) -> Result<Value> {
    upheld(collection.length <= call.integer(1)?, collection.value)
}

fn at_least(call: &Call<'_>, collection: Collection) -> Result<Value> {
    upheld(collection.length >= call.integer(1)?, collection.value)
}

fn upheld(holds: bool, value: Value) -> Result<Value> {
    match holds {
        true => Ok(value),
        false => Err(invalid("the assumption does not hold")),
    }
}
