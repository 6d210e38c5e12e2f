//! Builds a module's summary from its files, applying overrides on the way.

mod calls;
mod providers;
mod settings;
#[cfg(test)]
mod tests;
mod variables;

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::file_names;
use super::module::{Module, Site};
use crate::format::outline::{self, Block};
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::engine::{Dialect, Flavor};

/// All that a summary depends on besides the files.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Grammar {
    pub flavor: Flavor,
    /// The engine is newer than any known, so blocks and arguments that are unknown here are left for it to judge.
    pub is_newer: bool,
}

pub fn block_labels(parent: &str, name: &str) -> Option<usize> {
    match (parent, name) {
        ("", "terraform" | "locals" | "moved" | "removed" | "import") => Some(0),
        ("", "provider" | "variable" | "output" | "module" | "check") => Some(1),
        ("", "resource" | "data" | "ephemeral" | "action") | ("check", "data") => Some(2),
        ("terraform", "required_providers" | "cloud" | "encryption") => Some(0),
        ("terraform", "backend" | "provider_meta") => Some(1),
        ("variable", "validation")
        | ("cloud" | "backend", "workspaces")
        | ("module", "lifecycle" | "_") => Some(0),
        _ => None,
    }
}

/// `files` are names and contents, in the order of `file_names::module_files`.
pub fn load(files: &[(&str, &[u8])], grammar: Grammar) -> Module {
    /// More would only bury the first.
    const MOST_DIAGNOSTICS: usize = 20;
    let dialect = grammar.flavor.dialect();
    let mut loader = Loader {
        grammar,
        dialect,
        module: Module::default(),
        seen: HashSet::new(),
        providers: Default::default(),
    };
    loader.module.files = files.iter().map(|(name, _)| (*name).to_owned()).collect();
    for (index, &(name, source)) in files.iter().enumerate() {
        let file = File {
            index,
            name,
            source,
            is_override: file_names::is_override(name, dialect),
        };
        match outline::parse_file(name, source, block_labels) {
            Err(error) => loader.module.diagnostics.push(error),
            Ok(body) => {
                if let Some(attribute) = body.attributes.first() {
                    let outcome = loader.unknown(
                        &file,
                        &attribute.span,
                        "top-level argument",
                        &attribute.name,
                    );
                    loader.module.diagnostics.extend(outcome.err());
                }
                for (ordinal, block) in body.blocks.iter().enumerate() {
                    let outcome = loader.block(
                        &file,
                        Site {
                            file: index,
                            block: ordinal,
                        },
                        block,
                    );
                    loader.module.diagnostics.extend(outcome.err());
                    if loader.module.diagnostics.len() > MOST_DIAGNOSTICS
                        && loader.module.has_errors()
                    {
                        return loader.module;
                    }
                }
            }
        }
    }
    loader.resolve_providers();
    loader.module
}

struct File<'a> {
    index: usize,
    name: &'a str,
    source: &'a [u8],
    is_override: bool,
}

impl File<'_> {
    fn error(
        &self,
        span: &Range<usize>,
        summary: &'static str,
        detail: impl std::fmt::Display,
    ) -> Diagnostic {
        Diagnostic::error(summary, detail)
            .at(Place::span(self.name, self.source, span.clone()))
            .hint("correct the configuration there")
    }
}

struct Loader {
    grammar: Grammar,
    dialect: &'static Dialect,
    module: Module,
    /// What has been declared, in the words that messages use for it.
    seen: HashSet<String>,
    providers: providers::Uses,
}

impl Loader {
    fn block(&mut self, file: &File<'_>, site: Site, block: &Block<'_>) -> Result<()> {
        let kind = &*block.kind;
        let Some(count) =
            block_labels("", kind).filter(|_| kind != "action" || self.dialect.has_actions)
        else {
            return self.unknown(file, &block.span, "block", kind);
        };
        expect_labels(file, block, count)?;
        match kind {
            "moved" | "import" | "check" if file.is_override => Err(file.error(
                &block.span,
                "Invalid override",
                format!("A {kind} block cannot stand in an override file."),
            )),
            "ephemeral" if file.is_override && !self.dialect.merges_ephemeral_overrides => Ok(()),
            "terraform" => self.settings(file, site, block),
            "module" => self.call(file, site, block),
            "variable" => self.variable(file, site, block),
            "locals" => self.locals(file, site, block),
            "output" => self.output(file, block),
            "provider" => self.provider(file, site, block),
            "resource" | "data" | "ephemeral" | "action" => self.resource(file, site, block),
            "import" => self.import(file, site, block),
            "check" => block.body.blocks_of("data").try_for_each(|data| {
                expect_labels(file, data, 2)?;
                self.resource(file, site, data)
            }),
            _ => Ok(()),
        }
    }

    /// An ordinary file must not repeat a declaration, and an override must.
    fn declare(&mut self, file: &File<'_>, span: &Range<usize>, what: String) -> Result<()> {
        match (file.is_override, self.seen.contains(&what)) {
            (false, true) => Err(file
                .error(
                    span,
                    "Duplicate declaration",
                    format!("The {what} is declared twice."),
                )
                .hint("rename or remove one of the two")),
            (true, false) => Err(file
                .error(
                    span,
                    "Nothing to override",
                    format!("No ordinary file declares the {what}."),
                )
                .hint("declare it in an ordinary file, or remove the override")),
            _ => {
                self.seen.insert(what);
                Ok(())
            }
        }
    }

    fn declare_block(&mut self, file: &File<'_>, block: &Block<'_>) -> Result<()> {
        if let Some(label) = block
            .labels
            .iter()
            .find(|label| !outline::is_identifier(label))
        {
            let detail = format!(
                "{label:?} must start with a letter or `_`, and hold only letters, digits, `_` and `-`."
            );
            return Err(file.error(&block.span, "Invalid name", detail));
        }
        self.declare(
            file,
            &block.span,
            [&block.kind, " \"", &block.labels.join("."), "\""].concat(),
        )
    }

    fn unknown(&self, file: &File<'_>, span: &Range<usize>, what: &str, name: &str) -> Result<()> {
        if self.grammar.is_newer {
            return Ok(());
        }
        Err(file.error(
            span,
            "Unsupported configuration",
            format!("{} knows no {what} {name:?} here.", self.dialect.product),
        ))
    }

    /// Warnings are stored, so they name a file but no line.
    fn warn(&mut self, file: &File<'_>, summary: &'static str, detail: String) {
        let warning = Diagnostic::warning(summary, detail).at(Place::file(file.name));
        if self.module.diagnostics.last() != Some(&warning) {
            self.module.diagnostics.push(warning);
        }
    }
}

fn expect_labels(file: &File<'_>, block: &Block<'_>, count: usize) -> Result<()> {
    if block.labels.len() == count {
        return Ok(());
    }
    Err(file.error(
        &block.span,
        "Wrong number of labels",
        format!("A {} block takes {count}.", block.kind),
    ))
}

/// Checks the arguments that calls and resources share.
fn check_repetition(file: &File<'_>, block: &Block<'_>) -> Result<()> {
    match (
        block.body.attribute("count"),
        block.body.attribute("for_each"),
        block.body.attribute("depends_on"),
    ) {
        (Some(_), Some(second), _) => Err(file.error(
            &second.span,
            "Conflicting arguments",
            "count and for_each exclude each other.",
        )),
        (_, _, Some(depends_on))
            if file.is_override
                && depends_on
                    .value
                    .items()
                    .is_none_or(|items| !items.is_empty()) =>
        {
            Err(file.error(
                &depends_on.span,
                "Invalid override",
                "depends_on cannot be overridden.",
            ))
        }
        _ => Ok(()),
    }
}
