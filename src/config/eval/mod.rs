//! Evaluates the expressions that `init` needs: module sources and versions, backend settings and variables.
//!
//! hcl-rs parses. The evaluator is tfinit's own, because references resolve lazily and Terraform's rules
//! apply. Where it cannot be sure of Terraform's answer it says [`EvalError::Unsupported`].

mod convert;
mod expression;
mod functions;
mod limits;
mod operators;
mod parse;
mod template;
#[cfg(test)]
mod tests;
mod traversal;
mod types;

use std::fmt;

use self::expression::Evaluator;
use self::limits::Budget;
pub use self::types::Type;
use crate::model::value::Value;

/// Why an expression has no value. The text may name keys and files, but never quotes a value.
#[derive(Clone, Debug)]
pub enum EvalError {
    /// Terraform would refuse it too. `try` and `can` catch only this.
    Invalid(String),
    /// It depends on something not known during init; the text names it.
    Unknown(String),
    /// Terraform may accept it, but tfinit does not implement it. The text is a function's name, or
    /// a few words for a feature or a limit.
    Unsupported(String),
}

impl fmt::Display for EvalError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            EvalError::Invalid(reason) => f.write_str(reason),
            EvalError::Unknown(name) => write!(f, "{name} is not known during init"),
            EvalError::Unsupported(name) => write!(f, "tfinit does not implement {name}"),
        }
    }
}

impl std::error::Error for EvalError {}

type Result<T, E = EvalError> = std::result::Result<T, E>;

fn invalid(reason: impl Into<String>) -> EvalError {
    EvalError::Invalid(reason.into())
}

fn unsupported(feature: impl Into<String>) -> EvalError {
    EvalError::Unsupported(feature.into())
}

/// What an expression can see.
pub trait Scope {
    /// `var.x`, `local.x`, `path.module`, `aws_vpc.main`: called lazily with the first two names of a
    /// traversal (`local["x"]` too).
    fn lookup(&self, root: &str, name: &str) -> Result<Value, EvalError>;

    /// For `file`, `fileexists`, `templatefile` and their kin: the path as written; `Ok(None)` if absent.
    fn read_file(&self, path: &str) -> Result<Option<Vec<u8>>, EvalError>;
}

/// A scope with no variables and no files.
pub struct Constants;

impl Scope for Constants {
    fn lookup(&self, root: &str, name: &str) -> Result<Value, EvalError> {
        Err(invalid(format!(
            "{root}.{name} cannot be used here: only constants are allowed"
        )))
    }

    fn read_file(&self, _path: &str) -> Result<Option<Vec<u8>>, EvalError> {
        Err(invalid(
            "files cannot be read here: only constants are allowed",
        ))
    }
}

/// Evaluates one expression in native syntax. Comments may surround it, and a heredoc may lack its last newline.
pub fn evaluate(expression: &str, scope: &dyn Scope) -> Result<Value, EvalError> {
    let parsed = parse::expression(expression)?;
    Evaluator::new(&parsed.source, scope, &Budget::new()).value(&parsed.tree)
}

/// Evaluates a string of the JSON syntax. A lone interpolation keeps its type.
pub fn evaluate_template(template: &str, scope: &dyn Scope) -> Result<Value, EvalError> {
    let parsed = parse::template(template)?;
    Evaluator::new(&parsed.source, scope, &Budget::new()).bare_template(&parsed.tree)
}
