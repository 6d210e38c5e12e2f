//! What a function is, and how it reads its arguments.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::config::eval::convert::{to_integer, to_list, to_number, to_object, to_text};
use crate::config::eval::error::Result;
use crate::config::eval::expression::Evaluator;
use crate::model::value::Value;

/// A name, how many arguments it takes, and what it does.
pub(super) type Function = (
    &'static str,
    RangeInclusive<usize>,
    fn(&Call<'_>) -> Result<Value>,
);

pub(super) const MANY: usize = usize::MAX;

/// The arguments of one call, read with Terraform's automatic conversions.
pub(super) struct Call<'a> {
    pub arguments: &'a [Value],
    pub caller: &'a Evaluator<'a>,
}

impl Call<'_> {
    pub fn value(&self, position: usize) -> &Value {
        self.arguments.get(position).unwrap_or(&Value::Null)
    }

    pub fn text(&self, position: usize) -> Result<String> {
        to_text(self.value(position))
    }

    pub fn number(&self, position: usize) -> Result<f64> {
        to_number(self.value(position))
    }

    pub fn integer(&self, position: usize) -> Result<i64> {
        to_integer(self.value(position))
    }

    pub fn list(&self, position: usize) -> Result<&[Value]> {
        to_list(self.value(position))
    }

    pub fn object(&self, position: usize) -> Result<&BTreeMap<String, Value>> {
        to_object(self.value(position))
    }

    pub fn after_first(&self) -> &[Value] {
        self.arguments.get(1..).unwrap_or_default()
    }
}
