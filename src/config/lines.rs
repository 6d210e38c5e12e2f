//! The lines on which a file says what it depends on. A module's summary has no positions.

use std::collections::HashMap;

use super::expression::key_name;
use super::grammar::block_labels;
use crate::format::outline::{self, Attribute, Block, Expression};

/// By the ordinal of the top-level block. Lines are counted from 1.
#[derive(Default)]
pub struct FileLines(Vec<BlockLines>);

struct BlockLines {
    line: usize,
    label: Option<String>,
    /// `source`, `version`, and the entries of `required_providers`.
    arguments: HashMap<String, usize>,
}

impl FileLines {
    /// A file that does not parse has no lines.
    pub fn parse(path: &str, source: &[u8]) -> Self {
        let Ok(body) = outline::parse_file(path, source, block_labels) else {
            return Self::default();
        };
        let line_ends: Vec<_> = memchr::memchr_iter(b'\n', source).collect();
        let line_at = |offset: usize| 1 + line_ends.partition_point(|&end| end < offset);
        let lines_of = |block: &Block<'_>| {
            let own = ["source", "version"].into_iter();
            let own = own.filter_map(|name| block.body.attribute(name));
            let required = block.body.blocks_of("required_providers");
            let entries = required.flat_map(|required| &required.body.attributes);
            let arguments = own.chain(entries).map(|argument| {
                let offset = version_within(argument, source).unwrap_or(argument.span.start);
                (argument.name.to_string(), line_at(offset))
            });
            BlockLines {
                line: line_at(block.span.start),
                label: block.labels.first().map(ToString::to_string),
                arguments: arguments.collect(),
            }
        };
        Self(body.blocks.iter().map(lines_of).collect())
    }

    /// The line of the first of `arguments` that the block has, or else its own.
    pub fn in_block(&self, ordinal: usize, arguments: &[&str]) -> Option<usize> {
        let block = self.0.get(ordinal)?;
        let found = arguments.iter().find_map(|name| block.arguments.get(*name));
        Some(*found.unwrap_or(&block.line))
    }

    /// The line of the version in a lock file's entry.
    pub fn of_lock_entry(&self, label: &str) -> Option<usize> {
        let mut blocks = self.0.iter();
        let ordinal = blocks.position(|block| block.label.as_deref() == Some(label))?;
        self.in_block(ordinal, &["version"])
    }
}

/// The offset of the `version` in an entry of `required_providers`.
fn version_within(entry: &Attribute<'_>, source: &[u8]) -> Option<usize> {
    let mut members = entry.value.entries()?.into_iter();
    match members.find(|(key, _)| key_name(key).as_deref() == Some("version"))? {
        (Expression::Native(key), _) => source.element_offset(key.first()?),
        (Expression::Json(_), _) => None,
    }
}
