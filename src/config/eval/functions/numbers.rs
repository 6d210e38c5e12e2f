//! Functions over numbers, and the conversions to numbers and bools.

use std::num::IntErrorKind;

use hcl::edit::expr::BinaryOperator;

use super::call::{Call, Function, MANY};
use crate::config::eval::convert::{mismatch, number, to_bool, to_number, too_precise};
use crate::config::eval::error::{Result, invalid, unsupported};
use crate::config::eval::operators::arithmetic;
use crate::model::value::Value;

/// Terraform's own limit.
const MAX_RANGE_LENGTH: usize = 1024;

pub(super) const FUNCTIONS: &[Function] = &[
    ("abs", 1..=1, |call| number(call.number(0)?.abs())),
    // Adding zero turns -0 into 0.
    ("ceil", 1..=1, |call| number(call.number(0)?.ceil() + 0.0)),
    ("floor", 1..=1, |call| number(call.number(0)?.floor() + 0.0)),
    ("max", 1..=MANY, |call| extreme(call, f64::max)),
    ("min", 1..=MANY, |call| extreme(call, f64::min)),
    ("parseint", 2..=2, parse_integer),
    ("pow", 2..=2, |call| {
        number(call.number(0)?.powf(call.number(1)?))
    }),
    ("range", 1..=3, range),
    ("signum", 1..=1, |call| {
        number(call.integer(0)?.signum() as f64)
    }),
    ("sum", 1..=1, sum),
    ("tobool", 1..=1, |call| match call.value(0) {
        Value::Null => Ok(Value::Null),
        other => to_bool(other).map(Value::Bool),
    }),
    ("tonumber", 1..=1, |call| match call.value(0) {
        Value::Null => Ok(Value::Null),
        other => to_number(other).map(Value::Number),
    }),
];

fn extreme(call: &Call<'_>, pick: fn(f64, f64) -> f64) -> Result<Value> {
    number(
        call.after_first()
            .iter()
            .try_fold(call.number(0)?, |best, next| {
                to_number(next).map(|n| pick(best, n))
            })?,
    )
}

fn add(left: f64, right: f64) -> Result<f64> {
    to_number(&arithmetic(BinaryOperator::Plus, left, right)?)
}

fn sum(call: &Call<'_>) -> Result<Value> {
    match call.list(0)? {
        [] => Err(invalid("the list is empty")),
        items => number(
            items
                .iter()
                .try_fold(0.0, |total, item| add(total, to_number(item)?))?,
        ),
    }
}

fn parse_integer(call: &Call<'_>) -> Result<Value> {
    let Value::String(digits) = call.value(0) else {
        return Err(mismatch("a string", call.value(0)));
    };
    let base = match call.integer(1)? {
        base @ 2..=36 => base as u32,
        37..=62 => return Err(unsupported("parseint with a base above 36")),
        _ => return Err(invalid("the base must be from 2 to 62")),
    };
    match i64::from_str_radix(digits, base) {
        Ok(integer) => number(integer as f64),
        Err(error)
            if matches!(
                error.kind(),
                IntErrorKind::PosOverflow | IntErrorKind::NegOverflow
            ) =>
        {
            Err(too_precise())
        }
        Err(_) => Err(invalid(format!(
            "the text is not an integer in base {base}"
        ))),
    }
}

fn range(call: &Call<'_>) -> Result<Value> {
    let (start, end) = if call.arguments.len() == 1 {
        (0.0, call.number(0)?)
    } else {
        (call.number(0)?, call.number(1)?)
    };
    let direction = if end < start { -1.0 } else { 1.0 };
    let step = if call.arguments.len() == 3 {
        call.number(2)?
    } else {
        direction
    };
    if step == 0.0 || (end - start) * step < 0.0 {
        return Err(invalid("the step does not lead from the start to the end"));
    }
    let mut items = Vec::new();
    let mut next = start;
    while (end - next) * step > 0.0 {
        if items.len() == MAX_RANGE_LENGTH {
            return Err(invalid(format!(
                "a range may have at most {MAX_RANGE_LENGTH} elements"
            )));
        }
        items.push(Value::Number(next));
        next = add(next, step)?;
    }
    Ok(Value::list(items))
}
