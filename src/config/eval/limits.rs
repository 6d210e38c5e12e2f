//! Bounds on time, memory and stack. Passing one is `Unsupported`, so that `try` cannot hide it.

use std::cell::Cell;

use super::error::{Result, unsupported};
use crate::model::value::Value;

/// Bytes of values, intermediate ones included, that one evaluation may produce or walk through.
const MAX_WORK: usize = 256 << 20;
const MAX_VALUE_SIZE: usize = 32 << 20;
/// Keeps every recursive walk over a value, dropping it included, shallow.
const MAX_VALUE_DEPTH: usize = 128;
/// Leaves the parser its megabyte on a 2 MiB thread.
const MAX_STACK: usize = 768 << 10;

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

    /// Pays for building all of `value`, or for walking through it.
    pub fn charge(&self, value: &Value) -> Result<()> {
        self.spend(checked_size(value)?)
    }

    /// Pays for handing `value` on. A collection is shared and costs nothing, however large it is.
    pub fn charge_copy(&self, value: &Value) -> Result<()> {
        let size = checked_size(value)?;
        match value {
            Value::List(_) | Value::Object(_) => Ok(()),
            _ => self.spend(size),
        }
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

fn checked_size(value: &Value) -> Result<usize> {
    let extent = value.extent();
    if extent.depth > MAX_VALUE_DEPTH {
        return Err(unsupported("values nested this deeply"));
    }
    check_size(extent.bytes).map(|()| extent.bytes)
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
