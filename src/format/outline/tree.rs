//! What an outline consists of.

use std::borrow::Cow;
use std::ops::Range;

use crate::format::json::Json;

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

/// Where the parts of one `{ key = value }` lie.
#[derive(Debug)]
pub struct ObjectLayout {
    /// Both braces included.
    pub span: Range<usize>,
    pub keys: Vec<Range<usize>>,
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
