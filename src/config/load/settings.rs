//! `terraform` blocks.

use super::builder::{Builder, Result, expect_labels};
use super::fault::{ConstraintFault, Fault};
use super::required_providers;
use super::requirements::Providers;
use crate::config::expression::constant;
use crate::config::grammar::block_labels;
use crate::format::outline::{Attribute, Block, Expression};
use crate::model::module_version::ModuleConstraints;
use crate::model::value::Value;

pub(super) fn read(builder: &mut Builder, providers: &mut Providers, block: &Block<'_>) -> Result {
    // This comes first, so that a version mismatch can explain whatever else is wrong here.
    if let Some(attribute) = block.body.attribute("required_version") {
        read_required_version(builder, attribute)?;
    }
    for Attribute { name, span, value } in &block.body.attributes {
        match &**name {
            "required_version" | "language" => {}
            "experiments"
                if builder.dialect.has_language_block
                    || value.is_empty_list()
                    || builder.leaves_to_engine() => {}
            "experiments" => return Err(Fault::Experiments.at(span)),
            _ => builder.unknown(span, "argument", name)?,
        }
    }
    block
        .body
        .blocks
        .iter()
        .try_for_each(|inner| read_inner(builder, providers, inner))
}

fn read_inner(builder: &mut Builder, providers: &mut Providers, block: &Block<'_>) -> Result {
    let kind = &*block.kind;
    let engine_lacks_it = kind == "encryption" && !builder.dialect.has_encryption;
    match block_labels("terraform", kind) {
        Some(count) if !engine_lacks_it => expect_labels(block, count)?,
        _ => return builder.unknown_block(block),
    }
    match kind {
        "required_providers" => required_providers::read(builder, providers, block)?,
        "encryption" => builder.module.encrypts_state = true,
        "backend" | "cloud" => {
            if !builder.in_override {
                builder.declare(&block.span, "backend".to_owned())?;
            }
            let backend_type = block.labels.first().unwrap_or(&block.kind);
            builder.module.backend = Some((backend_type.to_string(), builder.site));
        }
        _ => {}
    }
    Ok(())
}

fn read_required_version(builder: &mut Builder, attribute: &Attribute<'_>) -> Result {
    let site = builder.site;
    let only_extension = builder.dialect.required_version_extension;
    let file = &builder.module.files[site.file];
    let without_syntax = file.strip_suffix(".json").unwrap_or(file);
    if only_extension.is_some_and(|extension| !without_syntax.ends_with(extension)) {
        return Ok(());
    }
    let Some(constraints) = engine_constraints(attribute)? else {
        return Ok(());
    };
    let required = &mut builder.module.required_versions;
    // An override file's constraints replace those of all earlier files.
    if builder.in_override && only_extension.is_none() {
        required.retain(|(_, earlier)| earlier.file == site.file);
    }
    required.push((constraints, site));
    Ok(())
}

/// `None` for null.
pub(super) fn engine_constraints(attribute: &Attribute<'_>) -> Result<Option<ModuleConstraints>> {
    parse_constraints(&attribute.value).map_err(|cause| Fault::from(cause).at(&attribute.span))
}

fn parse_constraints(
    value: &Expression<'_>,
) -> std::result::Result<Option<ModuleConstraints>, ConstraintFault> {
    let value = constant(value).ok_or(ConstraintFault::NotConstant)?;
    if value == Value::Null {
        return Ok(None);
    }
    let text = value.as_text().ok_or(ConstraintFault::NotConstant)?;
    let constraints = ModuleConstraints::parse(&text)?;
    if constraints.names_prerelease() {
        return Err(ConstraintFault::Prerelease);
    }
    Ok(Some(constraints))
}
