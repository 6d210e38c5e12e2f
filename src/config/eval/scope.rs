//! What an expression can see.

use super::error::{EvalError, Result, invalid};
use crate::model::engine::Dialect;
use crate::model::value::Value;

pub trait Scope {
    /// `var.x`, `local.x`, `path.module`, `aws_vpc.main`: called lazily with the first two names of a
    /// traversal (`local["x"]` too).
    fn lookup(&self, root: &str, name: &str) -> Result<Value>;

    /// For `file`, `fileexists`, `templatefile` and their kin: the path as written; `Ok(None)` if absent.
    fn read_file(&self, path: &str) -> Result<Option<Vec<u8>>>;

    fn has_functions(&self) -> bool {
        true
    }

    /// Decides the functions that differ by release. Without one, they are as in the reference releases.
    fn dialect(&self) -> Option<&'static Dialect> {
        None
    }
}

/// A scope with no variables and no files.
pub struct Constants;

impl Scope for Constants {
    fn lookup(&self, root: &str, name: &str) -> Result<Value> {
        Err(invalid(format!(
            "{root}.{name} cannot be used here: only constants are allowed"
        )))
    }

    fn read_file(&self, _path: &str) -> Result<Option<Vec<u8>>> {
        Err(invalid(
            "files cannot be read here: only constants are allowed",
        ))
    }
}

/// A scope that has no functions either. Using what it lacks is always `Unknown`, which tells that from other faults.
pub struct Literals;

impl Scope for Literals {
    fn lookup(&self, root: &str, name: &str) -> Result<Value> {
        Err(EvalError::Unknown(format!("{root}.{name}")))
    }

    fn read_file(&self, _path: &str) -> Result<Option<Vec<u8>>> {
        Err(EvalError::Unknown("a file".to_owned()))
    }

    fn has_functions(&self) -> bool {
        false
    }
}
