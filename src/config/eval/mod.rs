//! Evaluates the expressions that `init` needs: module sources and versions, backend settings and variables.
//!
//! hcl-rs parses. The evaluator is tfinit's own, because references resolve lazily and Terraform's rules
//! apply. Where it cannot be sure of Terraform's answer it says [`EvalError::Unsupported`].

mod convert;
mod error;
mod expression;
mod functions;
mod large_objects;
mod limits;
mod operators;
mod parse;
mod scope;
mod template;
#[cfg(test)]
mod tests;
mod traversal;
mod types;

pub use self::error::{EvalError, VariableFault};
use self::expression::Evaluator;
use self::limits::Budget;
pub use self::scope::{Constants, Literals, Scope};
pub use self::types::Type;
use crate::model::value::Value;

/// Evaluates one expression in native syntax. Comments may surround it, and a heredoc may lack its last newline.
pub fn evaluate(expression: &str, scope: &dyn Scope) -> Result<Value, EvalError> {
    let parsed = parse::expression(expression)?;
    Evaluator::new(&parsed.source, scope, &Budget::new()).value(&parsed.tree)
}

/// Evaluates a template that has these plain variables, and no functions.
pub fn evaluate_template_with(
    template: &str,
    variables: Vec<(String, Value)>,
) -> Result<Value, EvalError> {
    let parsed = parse::template(template)?;
    let budget = Budget::new();
    let mut evaluator = Evaluator::new(&parsed.source, &Literals, &budget);
    evaluator.bindings = variables;
    evaluator.in_template_file = true;
    evaluator.bare_template(&parsed.tree)
}

/// Evaluates a string of the JSON syntax. A lone interpolation keeps its type.
pub fn evaluate_template(template: &str, scope: &dyn Scope) -> Result<Value, EvalError> {
    let parsed = parse::template(template)?;
    Evaluator::new(&parsed.source, scope, &Budget::new()).bare_template(&parsed.tree)
}
