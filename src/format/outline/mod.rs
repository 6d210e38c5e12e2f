//! The outline of an HCL file: its blocks and attributes, with expressions checked but left as text.
//!
//! hcl-rs refuses some files that Terraform takes, and is far slower than init needs, so it sees only the
//! few expressions that must be evaluated.

mod cursor;
mod expression;
mod from_json;
mod structure;
mod template;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use self::cursor::{Cursor, Newlines};
pub use self::from_json::{BlockLabels, no_blocks};
use super::json::{self, Json};
use crate::model::diagnostic::{Diagnostic, Place, Result};

#[derive(Debug, Default)]
pub struct Body<'a> {
    pub attributes: Vec<Attribute<'a>>,
    pub blocks: Vec<Block<'a>>,
}

#[derive(Debug)]
pub struct Attribute<'a> {
    pub name: Cow<'a, str>,
    pub span: Range<usize>,
    pub value: Expression<'a>,
}

#[derive(Debug)]
pub struct Block<'a> {
    pub kind: Cow<'a, str>,
    pub labels: Vec<Cow<'a, str>>,
    /// The type and the labels.
    pub span: Range<usize>,
    pub body: Body<'a>,
}

#[derive(Clone, Debug)]
pub enum Expression<'a> {
    Native(&'a [u8]),
    Json(Json<'a>),
}

#[derive(Debug)]
pub struct SyntaxError {
    pub offset: usize,
    pub message: String,
}

impl SyntaxError {
    pub fn in_file(self, name: &str, source: &[u8]) -> Diagnostic {
        let hint = if source.starts_with(b"\xff\xfe")
            || source.starts_with(b"\xfe\xff")
            || source.get(1) == Some(&0)
        {
            "the file seems to be UTF-16; save it as UTF-8"
        } else {
            "correct the syntax there"
        };
        let place = Place::span(name, source, self.offset..self.offset + 1);
        Diagnostic::error("Invalid syntax", self.message)
            .at(place)
            .hint(hint)
    }
}

/// Picks the syntax by the file's name. JSON cannot tell blocks from attributes, so `labels` does.
pub fn parse_file<'a>(name: &str, source: &'a [u8], labels: BlockLabels) -> Result<Body<'a>> {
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

impl<'a> Body<'a> {
    pub fn attribute(&self, name: &str) -> Option<&Attribute<'a>> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
    }

    pub fn blocks_of<'b>(&'b self, kind: &'b str) -> impl Iterator<Item = &'b Block<'a>> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }
}

impl<'a> Expression<'a> {
    /// The value, if this is a string without templates.
    pub fn literal(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::Native(text) => whole(text, Cursor::quoted_literal),
            Self::Json(Json::String(text)) if !text.contains("${") && !text.contains("%{") => {
                Some(text.clone())
            }
            Self::Json(_) => None,
        }
    }

    /// The names of a reference such as `aws.west` or `a.b[0]`, up to its first index. Quotes are allowed.
    pub fn reference(&self) -> Option<Vec<String>> {
        match (self.literal(), self) {
            (Some(text), _) => whole(text.as_bytes(), Cursor::reference),
            (None, Self::Native(text)) => whole(text, Cursor::reference),
            (None, Self::Json(_)) => None,
        }
    }

    /// The keys and values, if this is written as an object.
    pub fn entries(&self) -> Option<Vec<(Self, Self)>> {
        match self {
            Self::Native(text) => {
                let mut entries = Vec::new();
                let collect = |key, value| entries.push((Self::Native(key), Self::Native(value)));
                whole(text, |cursor| cursor.object(collect))?.then_some(entries)
            }
            Self::Json(Json::Object(members)) => Some(
                members
                    .iter()
                    .map(|(key, value)| {
                        (
                            Self::Json(Json::String(key.clone())),
                            Self::Json(value.clone()),
                        )
                    })
                    .collect(),
            ),
            Self::Json(_) => None,
        }
    }

    /// The items, if this is written as a list.
    pub fn items(&self) -> Option<Vec<Self>> {
        match self {
            Self::Native(text) => {
                let mut items = Vec::new();
                whole(text, |cursor| {
                    cursor.tuple(|item| items.push(Self::Native(item)))
                })?
                .then_some(items)
            }
            Self::Json(Json::Array(items)) => Some(items.iter().cloned().map(Self::Json).collect()),
            Self::Json(_) => None,
        }
    }
}

/// What `read` gives, if it takes all of `text`.
fn whole<'a, T>(
    text: &'a [u8],
    read: impl FnOnce(&mut Cursor<'a>) -> Result<T, SyntaxError>,
) -> Option<T> {
    let mut cursor = Cursor::new(text);
    let value = read(&mut cursor).ok()?;
    cursor.skip(Newlines::Ignored).ok()?;
    cursor.peek().is_none().then_some(value)
}

pub fn is_identifier(text: &str) -> bool {
    Cursor::new(text.as_bytes()).identifier() == Some(text)
}
