//! Bounds on time, memory and stack. Passing one is `Unsupported`, so that `try` cannot hide it.

use std::cell::Cell;

use super::error::{Result, unsupported};
use crate::model::value::Value;

/// Bytes of values, intermediate ones included, that one evaluation may produce.
const MAX_WORK: usize = 256 << 20;
const MAX_VALUE_SIZE: usize = 32 << 20;
/// Keeps every recursive walk over a value, dropping it included, shallow.
const MAX_VALUE_DEPTH: usize = 128;
/// Leaves the parser its megabyte on a 2 MiB thread.
const MAX_STACK: usize = 640 << 10;

pub(super) const NODE_SIZE: usize = size_of::<Value>();

pub(super) struct Budget {
    spent: Cell<usize>,
}

impl Budget {
    pub fn new() -> Budget {
        Budget {
            spent: Cell::new(0),
        }
    }

    pub fn charge(&self, value: &Value) -> Result<()> {
        let size = size_of_value(value)?;
        check_size(size)?;
        self.spend(size)
    }

    pub fn spend(&self, bytes: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(bytes));
        if self.spent.get() > MAX_WORK {
            Err(unsupported("expressions that take this much work"))
        } else {
            Ok(())
        }
    }
}

/// For functions whose result can dwarf their arguments, to call before they allocate.
pub(super) fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_VALUE_SIZE {
        Err(unsupported("values this large"))
    } else {
        Ok(())
    }
}

pub(super) fn size_of_value(value: &Value) -> Result<usize> {
    size_at_depth(value, 0).ok_or_else(|| unsupported("values nested this deeply"))
}

fn size_at_depth(value: &Value, depth: usize) -> Option<usize> {
    let contents = match value {
        _ if depth > MAX_VALUE_DEPTH => None,
        Value::Null | Value::Bool(_) | Value::Number(_) => Some(0),
        Value::String(text) => Some(text.len()),
        Value::List(items) => items
            .iter()
            .map(|item| size_at_depth(item, depth + 1))
            .sum(),
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| Some(key.len() + size_at_depth(member, depth + 1)?))
            .sum(),
    };
    Some(NODE_SIZE + contents?)
}

thread_local! {
    /// Where the stack stood when this thread's outermost evaluation began.
    static STACK_BASE: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Held while an expression is evaluated. It measures the stack instead of counting calls, because
/// recursion also passes through `Scope::lookup`, whose frames are of unknown size.
pub(super) struct StackGuard {
    outermost: bool,
}

impl StackGuard {
    pub fn enter() -> Result<StackGuard> {
        let marker = 0u8;
        let here = std::ptr::from_ref(std::hint::black_box(&marker)).addr();
        match STACK_BASE.get() {
            Some(base) if base.abs_diff(here) > MAX_STACK => {
                Err(unsupported("expressions nested this deeply"))
            }
            Some(_) => Ok(StackGuard { outermost: false }),
            None => {
                STACK_BASE.set(Some(here));
                Ok(StackGuard { outermost: true })
            }
        }
    }
}

impl Drop for StackGuard {
    fn drop(&mut self) {
        if self.outermost {
            STACK_BASE.set(None);
        }
    }
}
