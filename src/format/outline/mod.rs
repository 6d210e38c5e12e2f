//! The outline of an HCL file: its blocks and attributes, with expressions checked but left as text.
//!
//! hcl-rs refuses some files that Terraform takes, and is far slower than init needs, so it sees only the
//! few expressions that must be evaluated.

mod cursor;
mod expression;
mod from_json;
mod inspect;
mod objects;
mod references;
mod structure;
mod template;
#[cfg(test)]
mod tests;
mod tree;

use self::cursor::Cursor;
pub use self::from_json::{BlockLabels, no_blocks};
pub use self::objects::{objects_in_expression, objects_in_template};
pub use self::references::{References, references_in_expression, references_in_template};
pub use self::tree::{Attribute, Block, Body, Expression, ObjectLayout};
use super::json;
use super::syntax_error::{InvalidFile, SyntaxError};

/// Picks the syntax by the file's name. JSON cannot tell blocks from attributes, so `labels` does.
pub fn parse_file<'a>(
    name: &str,
    source: &'a [u8],
    labels: BlockLabels,
) -> Result<Body<'a>, InvalidFile> {
    let body = if name.ends_with(".json") {
        json::parse(source).and_then(|json| from_json::body(source, json, "", labels))
    } else {
        parse(source)
    };
    body.map_err(|error| error.in_file(name, source))
}

pub fn parse(source: &[u8]) -> Result<Body<'_>, SyntaxError> {
    let mut cursor = Cursor::new(source);
    cursor.eat(b"\xef\xbb\xbf");
    cursor.body(false)
}

pub fn is_identifier(text: &str) -> bool {
    Cursor::new(text.as_bytes()).identifier() == Some(text)
}
