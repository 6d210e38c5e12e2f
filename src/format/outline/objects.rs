//! Finds the objects that are written out in an expression or a template, at any depth.

use super::cursor::{Cursor, Newlines, Step};
use super::tree::ObjectLayout;

/// None are found in text that is malformed.
pub fn objects_in_expression(text: &str) -> Vec<ObjectLayout> {
    find(text, |cursor| {
        cursor.expression(Newlines::Ignored).map(drop)
    })
}

/// For a template without quotes, as in a file or a string of the JSON syntax.
pub fn objects_in_template(text: &str) -> Vec<ObjectLayout> {
    find(text, Cursor::bare_template)
}

fn find<'a>(text: &'a str, read: impl FnOnce(&mut Cursor<'a>) -> Step) -> Vec<ObjectLayout> {
    /// More than can be evaluated. The caller may be deep in an evaluation, with little stack left.
    const LEVELS: u64 = 128;
    let mut cursor = Cursor::new(text.as_bytes());
    cursor.levels_left = LEVELS;
    cursor.objects = Some(Vec::new());
    read(&mut cursor)
        .ok()
        .and(cursor.objects)
        .unwrap_or_default()
}
