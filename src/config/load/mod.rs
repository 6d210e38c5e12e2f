//! Builds a module's summary from its files, applying overrides on the way.

mod builder;
mod calls;
mod fault;
mod language;
mod provider_uses;
mod required_providers;
mod requirements;
mod settings;
#[cfg(test)]
mod tests;
mod variables;

use self::builder::{Builder, Result, SpannedFault, expect_labels};
use self::fault::Fault;
use self::requirements::Providers;
use super::file_names;
use super::file_uses::FileUses;
pub use super::grammar::{Grammar, block_labels};
use super::module::{Module, Site};
use crate::format::outline::{self, Block};
use crate::model::diagnostic::{Diagnose, Place};

/// `files` are names and contents, in the order of `file_names::module_files`.
pub fn load(files: &[(&str, &[u8])], grammar: Grammar) -> Module {
    /// More would only bury the first.
    const MOST_DIAGNOSTICS: usize = 20;
    let names = files.iter().map(|(name, _)| (*name).to_owned());
    let mut builder = Builder::new(names.collect(), grammar);
    let mut providers = Providers::default();

    for (file, &(name, source)) in files.iter().enumerate() {
        let body = match outline::parse_file(name, source, block_labels) {
            Ok(body) => body,
            Err(error) => {
                builder.module.diagnostics.push(error.diagnostic());
                continue;
            }
        };
        let placed =
            |SpannedFault { fault, span }| fault.diagnostic().at(Place::span(name, source, span));
        builder.in_override = file_names::is_override(name, builder.dialect);

        if let Some(attribute) = body.attributes.first()
            && let Err(fault) =
                builder.unknown(&attribute.span, "top-level argument", &attribute.name)
        {
            builder.module.diagnostics.push(placed(fault));
        }
        if FileUses::may_be_in(name, source) {
            builder.module.file_uses.add_file(&body);
        }
        for (ordinal, block) in body.blocks.iter().enumerate() {
            builder.site = Site {
                file,
                block: ordinal,
            };
            let Err(fault) = read_block(&mut builder, &mut providers, block) else {
                continue;
            };
            builder.module.diagnostics.push(placed(fault));
            if builder.module.diagnostics.len() > MOST_DIAGNOSTICS {
                return builder.module;
            }
        }
    }
    providers.resolve(&mut builder);
    builder.module
}

fn read_block(builder: &mut Builder, providers: &mut Providers, block: &Block<'_>) -> Result {
    let kind = &*block.kind;
    let engine_lacks_it = match kind {
        "action" => !builder.dialect.has_actions,
        "language" => !builder.dialect.has_language_block,
        _ => false,
    };
    match block_labels("", kind) {
        Some(count) if !engine_lacks_it => expect_labels(block, count)?,
        _ => return builder.unknown_block(block),
    }
    match kind {
        "moved" | "import" | "check" | "language" if builder.in_override => {
            Err(Fault::BlockInOverride(kind.to_owned()).at(&block.span))
        }
        "ephemeral" if builder.in_override && !builder.dialect.merges_ephemeral_overrides => Ok(()),
        "terraform" => settings::read(builder, providers, block),
        "language" => language::read(builder, block),
        "module" => calls::read(builder, block),
        "variable" => variables::read_variable(builder, block),
        "locals" => variables::read_locals(builder, block),
        "output" => variables::read_output(builder, block),
        "provider" => provider_uses::read_configuration(builder, providers, block),
        "resource" | "data" | "ephemeral" | "action" => {
            provider_uses::read_resource(builder, providers, block)
        }
        "import" => provider_uses::read_import(builder, providers, block),
        "check" => block.body.blocks_of("data").try_for_each(|data| {
            expect_labels(data, 2)?;
            provider_uses::read_resource(builder, providers, data)
        }),
        _ => Ok(()),
    }
}
