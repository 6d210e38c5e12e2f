//! Set functions. A set is a list in sorted order without repeats.

use std::collections::HashSet;

use super::call::{Call, Function, MANY};
use crate::config::eval::convert::{into_set, to_list, unified, unify};
use crate::config::eval::error::Result;
use crate::config::eval::limits::{NODE_SIZE, check_size};
use crate::model::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("setintersection", 1..=MANY, |call| filter_first(call, true)),
    ("setproduct", 2..=MANY, product),
    ("setsubtract", 2..=2, |call| filter_first(call, false)),
    ("setunion", 1..=MANY, |call| {
        into_set(operands(call)?.concat()).map(Value::list)
    }),
    ("toset", 1..=1, |call| match call.value(0) {
        Value::Null => Ok(Value::Null),
        other => into_set(to_list(other)?.to_vec()).map(Value::list),
    }),
];

/// The arguments, with all their elements converted to one type.
fn operands(call: &Call<'_>) -> Result<Vec<Vec<Value>>> {
    let mut lists = call
        .arguments
        .iter()
        .map(|list| Ok(to_list(list)?.to_vec()))
        .collect::<Result<Vec<_>>>()?;
    unify(lists.iter_mut().flatten().collect())?;
    Ok(lists)
}

/// The elements of the first set that each other set has (`shared`) or lacks.
fn filter_first(call: &Call<'_>, shared: bool) -> Result<Value> {
    let identity = |item: &Value| item.to_json().to_string();
    let mut lists = operands(call)?.into_iter();
    let mut kept = into_set(lists.next().unwrap_or_default())?;
    for other in lists {
        let members: HashSet<String> = other.iter().map(identity).collect();
        kept.retain(|item| members.contains(&identity(item)) == shared);
    }
    Ok(Value::list(kept))
}

fn product(call: &Call<'_>) -> Result<Value> {
    let mut rows = vec![Vec::new()];
    for argument in call.arguments {
        let items = unified(to_list(argument)?.to_vec())?;
        check_size(
            rows.len()
                .saturating_mul(items.len())
                .saturating_mul(NODE_SIZE),
        )?;
        let mut longer = Vec::new();
        for (row, item) in rows
            .iter()
            .flat_map(|row| items.iter().map(move |item| (row, item)))
        {
            let row: Vec<Value> = row.iter().chain([item]).cloned().collect();
            row.iter()
                .try_for_each(|cell| call.caller.budget.charge(cell))?;
            longer.push(row);
        }
        rows = longer;
    }
    Ok(Value::list(rows.into_iter().map(Value::list).collect()))
}
