//! `module` blocks.

use super::builder::{Builder, Result};
use super::fault::Fault;
use crate::config::module::{Call, Setting, Site};
use crate::format::outline::{Attribute, Block, Expression};
use crate::model::redact;

pub(super) fn read(builder: &mut Builder, block: &Block<'_>) -> Result {
    builder.declare_block(block)?;
    builder.check_repetition(block)?;
    if builder.dialect.checks_blocks_in_calls
        && let Some(inner) = block.body.blocks.iter().find(|inner| inner.kind != "_")
    {
        builder.unknown_block(inner)?;
    }

    let site = builder.site;
    let name = block.labels[0].to_string();
    let call = builder
        .module
        .calls
        .entry(name)
        .or_insert_with(|| empty_call(site));
    for Attribute { name, span, value } in &block.body.attributes {
        match &**name {
            "source" => call.source = Some(setting(site, value)),
            "version" => call.version = Some(setting(site, value)),
            "ignore_nested_deprecations" if builder.dialect.can_ignore_deprecations => {}
            "depends_on" if value.is_empty_list() => {}
            "count" | "for_each" | "depends_on" => call.repetition = Some(name.to_string()),
            "providers" => {
                call.passed_providers =
                    passed_providers(value).ok_or_else(|| Fault::PassedProviders.at(span))?;
            }
            _ => {
                call.arguments.insert(name.to_string(), site);
            }
        }
    }
    // A `_` block holds arguments whose names would otherwise mean something to the engine.
    for escaped in block
        .body
        .blocks_of("_")
        .flat_map(|inner| &inner.body.attributes)
    {
        call.arguments.insert(escaped.name.to_string(), site);
    }
    match call.source {
        Some(_) => Ok(()),
        None => Err(Fault::CallWithoutSource.at(&block.span)),
    }
}

fn empty_call(site: Site) -> Call {
    Call {
        site,
        source: None,
        version: None,
        arguments: Default::default(),
        passed_providers: Vec::new(),
        repetition: None,
    }
}

/// A summary is stored, so text that may hold a credential stays out of it, and is read again when needed.
fn setting(site: Site, value: &Expression<'_>) -> Setting {
    let literal = value.literal().filter(|text| !redact::has_secret_url(text));
    Setting {
        site,
        literal: literal.map(String::from),
    }
}

fn passed_providers(value: &Expression<'_>) -> Option<Vec<(String, String)>> {
    let name = |side: &Expression<'_>| Some(side.reference()?.join("."));
    let entries = value.entries()?;
    entries
        .iter()
        .map(|(inner, outer)| Some((name(inner)?, name(outer)?)))
        .collect()
}
