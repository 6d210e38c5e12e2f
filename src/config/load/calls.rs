//! `module` blocks.

use super::{File, Loader, check_repetition};
use crate::config::module::{Call, Setting, Site};
use crate::format::outline::{Attribute, Block, Expression};
use crate::model::diagnostic::Result;
use crate::model::redact;

impl Loader {
    pub(super) fn call(&mut self, file: &File<'_>, site: Site, block: &Block<'_>) -> Result<()> {
        self.declare_block(file, block)?;
        check_repetition(file, block)?;
        let allowed =
            |kind: &str| kind == "_" || (kind == "lifecycle" && self.dialect.evaluates_early);
        if let Some(inner) = block.body.blocks.iter().find(|inner| !allowed(&inner.kind)) {
            self.unknown(file, &inner.span, "block", &inner.kind)?;
        }
        let call = self
            .module
            .calls
            .entry(block.labels[0].to_string())
            .or_insert_with(|| Call {
                site,
                source: None,
                version: None,
                arguments: Default::default(),
                passed_providers: Vec::new(),
                repetition: None,
            });
        for Attribute { name, span, value } in &block.body.attributes {
            let setting = || Setting {
                site,
                literal: value
                    .literal()
                    .filter(|text| !redact::has_secret_url(text))
                    .map(String::from),
            };
            match &**name {
                "source" => call.source = Some(setting()),
                "version" => call.version = Some(setting()),
                "depends_on" if value.items().is_some_and(|items| items.is_empty()) => {}
                "count" | "for_each" | "depends_on" => call.repetition = Some(name.to_string()),
                "providers" => {
                    let invalid = || {
                        file.error(
                            span,
                            "Invalid providers argument",
                            "It must map provider names to provider names.",
                        )
                    };
                    call.passed_providers = passed_providers(value).ok_or_else(invalid)?;
                }
                _ => drop(call.arguments.insert(name.to_string(), site)),
            }
        }
        let escaped = block
            .body
            .blocks_of("_")
            .flat_map(|inner| &inner.body.attributes);
        call.arguments
            .extend(escaped.map(|attribute| (attribute.name.to_string(), site)));
        if call.source.is_none() {
            return Err(file.error(
                &block.span,
                "Missing module source",
                "Every module call needs a source argument.",
            ));
        }
        Ok(())
    }
}

fn passed_providers(value: &Expression<'_>) -> Option<Vec<(String, String)>> {
    let name = |side: &Expression<'_>| Some(side.reference()?.join("."));
    value
        .entries()?
        .iter()
        .map(|(inner, outer)| Some((name(inner)?, name(outer)?)))
        .collect()
}
