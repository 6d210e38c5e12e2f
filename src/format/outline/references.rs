//! Finds where an expression or a template refers to a name. Text and comments that only look so do not count.

use std::collections::BTreeSet;
use std::ops::Range;

use super::cursor::{Cursor, Newlines, Step};

#[derive(Default)]
pub struct References {
    /// Of the references that were asked for.
    pub spans: Vec<Range<usize>>,
    /// Where each variable's or function's name starts. A function's starts with its namespace.
    pub names: BTreeSet<usize>,
}

/// Finds the references that start with `wanted`, such as `path.module`. `None` if the text is malformed.
///
/// A heredoc must be followed by its line break.
pub fn references_in_expression(text: &[u8], wanted: [&str; 2]) -> Option<References> {
    find(text, wanted, |cursor| {
        cursor.expression(Newlines::Ignored).map(drop)
    })
}

/// For a template without quotes, as in a string of the JSON syntax.
pub fn references_in_template(text: &[u8], wanted: [&str; 2]) -> Option<References> {
    find(text, wanted, Cursor::bare_template)
}

fn find<'a>(
    text: &'a [u8],
    [first, second]: [&str; 2],
    read: impl FnOnce(&mut Cursor<'a>) -> Step,
) -> Option<References> {
    let mut cursor = Cursor::new(text);
    cursor.names = Some(BTreeSet::new());
    read(&mut cursor).ok()?;
    let names = cursor.names.take()?;
    let mut spans = Vec::new();
    for &start in &names {
        cursor.at = start;
        if !cursor.keyword(first) {
            continue;
        }
        cursor.skip(Newlines::Ignored).ok()?;
        let has_dot = cursor.eat(b".");
        cursor.skip(Newlines::Ignored).ok()?;
        if has_dot && cursor.keyword(second) {
            spans.push(start..cursor.at);
        }
    }
    Some(References { spans, names })
}
