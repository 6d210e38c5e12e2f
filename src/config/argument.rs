//! An argument's expression, which all calls of its module share.

use std::cell::Cell;
use std::sync::OnceLock;

use super::eval::{EvalError, Scope};
use super::expression::Deferred;
use crate::format::outline::Expression;
use crate::model::engine::Dialect;
use crate::model::value::Value;

/// One that refers to nothing is evaluated once, however often its module is called.
pub struct Argument {
    expression: Deferred,
    /// Set once an evaluation has succeeded without its scope.
    independent: OnceLock<Value>,
    constant: OnceLock<Value>,
}

impl Argument {
    pub fn new(expression: &Expression<'_>) -> Self {
        Self {
            expression: Deferred::new(expression),
            independent: OnceLock::new(),
            constant: OnceLock::new(),
        }
    }

    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value, EvalError> {
        if let Some(value) = self.independent.get() {
            return Ok(value.clone());
        }
        let watched = WatchedScope {
            scope,
            was_used: Cell::new(false),
        };
        let value = self.expression.evaluate(&watched)?;
        if watched.was_used.get() {
            return Ok(value);
        }
        Ok(self.independent.get_or_init(|| value).clone())
    }

    /// As [`Deferred::constant`].
    pub fn constant(&self) -> Result<Value, EvalError> {
        if let Some(value) = self.constant.get() {
            return Ok(value.clone());
        }
        let value = self.expression.constant()?;
        Ok(self.constant.get_or_init(|| value).clone())
    }

    pub fn source_text(&self) -> String {
        self.expression.source_text()
    }
}

struct WatchedScope<'a> {
    scope: &'a dyn Scope,
    was_used: Cell<bool>,
}

impl Scope for WatchedScope<'_> {
    fn lookup(&self, root: &str, name: &str) -> Result<Value, EvalError> {
        self.was_used.set(true);
        self.scope.lookup(root, name)
    }

    fn read_file(&self, path: &str) -> Result<Option<Vec<u8>>, EvalError> {
        self.was_used.set(true);
        self.scope.read_file(path)
    }

    fn has_functions(&self) -> bool {
        self.scope.has_functions()
    }

    fn dialect(&self) -> Option<&'static Dialect> {
        self.scope.dialect()
    }
}
