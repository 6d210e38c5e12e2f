//! `language` blocks.

use super::builder::{Builder, Result, expect_labels};
use super::fault::Fault;
use super::settings::engine_constraints;
use crate::format::outline::{Attribute, Block};

const EDITION: &str = "tofu2024";

pub(super) fn read(builder: &mut Builder, block: &Block<'_>) -> Result {
    // This comes first, so that a version mismatch can explain whatever else is wrong here.
    for compatibility in block.body.blocks_of("compatible_with") {
        expect_labels(compatibility, 0)?;
        if let Some(attribute) = compatibility.body.attribute("opentofu")
            && let Some(constraints) = engine_constraints(attribute)?
        {
            builder
                .module
                .required_versions
                .push((constraints, builder.site));
        }
    }
    if let Some(second) = block.body.blocks_of("compatible_with").nth(1) {
        return Err(Fault::Duplicate("compatible_with block".to_owned()).at(&second.span));
    }
    for inner in &block.body.blocks {
        if inner.kind != "compatible_with" {
            builder.unknown_block(inner)?;
        }
    }
    for Attribute { name, span, value } in &block.body.attributes {
        match &**name {
            "edition"
                if !value.is_quoted()
                    && value.reference().is_some_and(|names| names == [EDITION]) => {}
            "experiments" if value.is_empty_list() => {}
            _ if builder.leaves_to_engine() => {}
            "edition" => return Err(Fault::Edition(EDITION).at(span)),
            "experiments" => return Err(Fault::Experiments.at(span)),
            _ => builder.unknown(span, "argument", name)?,
        }
    }
    Ok(())
}
