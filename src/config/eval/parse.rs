//! Hands text to hcl-rs, and works around the valid input that it refuses.

use hcl::edit::expr::Expression;
use hcl::edit::parser;
use hcl::edit::template::Template;

use super::error::{Result, invalid, unsupported};
use super::large_objects;
use crate::format::outline::{objects_in_expression, objects_in_template};

/// Each repair parses the text again.
const MAX_REPAIRS: usize = 64;

pub(super) struct Parsed<T> {
    /// The text that the spans in `tree` refer to.
    pub source: String,
    pub tree: T,
}

pub(super) fn expression(text: &str) -> Result<Parsed<Expression>> {
    let text = large_objects::split(text, objects_in_expression);
    // Parentheses make room for comments and line breaks, and the newline ends a heredoc.
    let Parsed { source, tree } = with_repairs(format!("({text}\n)"), parser::parse_expr)?;
    match tree {
        Expression::Parenthesis(wrapper) => Ok(Parsed {
            source,
            tree: wrapper.into_inner(),
        }),
        _ => Err(invalid("the expression has unbalanced parentheses")),
    }
}

pub(super) fn template(text: &str) -> Result<Parsed<Template>> {
    let text = large_objects::split(text, objects_in_template);
    with_repairs(text, parser::parse_template)
}

fn with_repairs<T>(
    mut source: String,
    parse: fn(&str) -> Result<T, parser::Error>,
) -> Result<Parsed<T>> {
    for attempt in 0..MAX_REPAIRS {
        let error = match parse(&source) {
            Ok(tree) => return Ok(Parsed { source, tree }),
            Err(error) => error,
        };
        let message = error.message();
        if message.contains("nesting depth") || message.contains("chained binary operators") {
            return Err(unsupported("expressions nested this deeply"));
        }
        let repaired =
            source
                .split_at_checked(error.location().offset())
                .and_then(|(before, after)| {
                    if message.contains("redefined object key") {
                        Some(disguise_key(before, after, attempt))
                    } else {
                        join_lines(before, after)
                    }
                });
        // The error's own Display quotes the line, which may hold a secret.
        source = repaired.ok_or_else(|| invalid(format!("syntax error: {message}")))?;
    }
    Err(unsupported(
        "this many repeated keys or broken lines in one expression",
    ))
}

/// Terraform lets the last of two equal keys win. hcl-rs only accepts the second if it is spelled differently.
fn disguise_key(before: &str, after: &str, serial: usize) -> String {
    let name_length = after
        .find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
        .unwrap_or(after.len());
    let (name, rest) = after.split_at(name_length);
    if !name.is_empty() && rest.trim_start().starts_with(['=', ':']) {
        format!("{before}false ? \"{serial}\" : \"{name}\"{rest}")
    } else {
        format!("{before}false ? \"{serial}\" : {after}")
    }
}

/// Lines may break anywhere in a `for` expression, but hcl-rs stops at a break before an operator.
fn join_lines(before: &str, after: &str) -> Option<String> {
    let (left, right) = (before.trim_end(), after.trim_start());
    let gap_has_break =
        before[left.len()..].contains('\n') || after[..after.len() - right.len()].contains('\n');
    let last_line = left.rsplit('\n').next().unwrap_or(left);
    let may_end_in_comment = last_line.contains('#') || last_line.contains("//");
    let at_operator = ["?", ":", "&&", "||", "==", "!="]
        .iter()
        .any(|op| right.starts_with(op) || left.ends_with(op));
    let follows_for = left
        .split(|c: char| !c.is_alphanumeric())
        .any(|word| word == "for");
    (gap_has_break && at_operator && follows_for && !may_end_in_comment)
        .then(|| format!("{left} {right}"))
}
