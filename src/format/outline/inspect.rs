//! Reads the simple forms of an expression without evaluating it.

use std::borrow::Cow;

use super::cursor::{Cursor, Newlines};
use super::tree::Expression;
use crate::format::json::Json;
use crate::format::syntax_error::SyntaxError;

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

    /// Whether this is a quoted string of the native syntax.
    pub fn is_quoted(&self) -> bool {
        matches!(self, Self::Native([b'"', ..]))
    }

    pub fn is_empty_list(&self) -> bool {
        self.items().is_some_and(|items| items.is_empty())
    }

    /// The names of a reference such as `aws.west` or `a.b[0]`, up to its first index. Quotes are allowed.
    pub fn reference(&self) -> Option<Vec<String>> {
        match (self.literal(), self) {
            (Some(text), _) => whole(text.as_bytes(), Cursor::reference),
            (None, Self::Native(text)) => whole(text, Cursor::reference),
            (None, Self::Json(_)) => None,
        }
    }

    /// All names of an address such as `module.a[0].b.c["d"]`, without its indexes. JSON writes it as a string.
    pub fn address(&self) -> Option<Vec<String>> {
        match self {
            Self::Json(json) => whole(json.as_str()?.as_bytes(), Cursor::address),
            Self::Native(text) => whole(text, Cursor::address),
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
