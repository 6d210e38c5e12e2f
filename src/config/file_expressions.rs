//! The expressions of one file that init may have to evaluate. A module's summary leaves them out.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::argument::Argument;
use super::expression::Deferred;
use super::grammar::block_labels;
use crate::format::outline::{self, Block};
use crate::format::syntax_error::InvalidFile;

/// By the ordinal of the top-level block.
pub struct FileExpressions(HashMap<usize, BlockExpressions>);

struct BlockExpressions {
    arguments: HashMap<String, Arc<Argument>>,
    validations: Vec<Validation>,
}

/// A variable's `validation` block.
pub struct Validation {
    pub condition: Deferred,
    pub error_message: Option<Deferred>,
    pub span: Range<usize>,
}

impl FileExpressions {
    pub fn parse(path: &str, source: &[u8]) -> Result<Self, InvalidFile> {
        let body = outline::parse_file(path, source, block_labels)?;
        let mut blocks = HashMap::new();
        for (ordinal, block) in body.blocks.iter().enumerate() {
            if matches!(&*block.kind, "module" | "variable" | "locals") {
                blocks.insert(ordinal, BlockExpressions::of(block));
            }
        }
        Ok(Self(blocks))
    }

    pub fn argument(&self, block: usize, name: &str) -> Option<&Arc<Argument>> {
        self.0.get(&block)?.arguments.get(name)
    }

    pub fn validations(&self, block: usize) -> &[Validation] {
        self.0.get(&block).map_or(&[], |block| &block.validations)
    }
}

impl BlockExpressions {
    fn of(block: &Block<'_>) -> Self {
        // A call's `_` block holds arguments whose names would otherwise mean something to the engine.
        let escaped = block
            .body
            .blocks_of("_")
            .flat_map(|inner| &inner.body.attributes);
        let arguments = escaped.chain(&block.body.attributes).map(|attribute| {
            (
                attribute.name.to_string(),
                Arc::new(Argument::new(&attribute.value)),
            )
        });
        let validations = block
            .body
            .blocks_of("validation")
            .filter_map(Validation::of);
        Self {
            arguments: arguments.collect(),
            validations: validations.collect(),
        }
    }
}

impl Validation {
    fn of(block: &Block<'_>) -> Option<Self> {
        let argument = |name| Some(Deferred::new(&block.body.attribute(name)?.value));
        Some(Self {
            condition: argument("condition")?,
            error_message: argument("error_message"),
            span: block.span.clone(),
        })
    }
}
