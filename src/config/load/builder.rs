//! A summary under construction, and the rules that blocks of every kind share.

use std::collections::HashSet;
use std::ops::Range;

use super::fault::Fault;
use crate::config::grammar::Grammar;
use crate::config::module::{Module, Site};
use crate::format::outline::{self, Block};
use crate::model::diagnostic::{Diagnostic, Place};
use crate::model::engine::Dialect;

/// A fault, and the bytes of the current file that have it.
pub(super) struct SpannedFault {
    pub fault: Box<Fault>,
    pub span: Range<usize>,
}

pub(super) type Result<T = ()> = std::result::Result<T, SpannedFault>;

impl Fault {
    pub(super) fn at(self, span: &Range<usize>) -> SpannedFault {
        SpannedFault {
            fault: Box::new(self),
            span: span.clone(),
        }
    }
}

pub(super) struct Builder {
    pub module: Module,
    pub dialect: &'static Dialect,
    /// The top-level block that is being read.
    pub site: Site,
    /// Whether that block is in an override file.
    pub in_override: bool,
    tolerates_unknown: bool,
    /// What has been declared, in the words that messages use for it.
    declared: HashSet<String>,
}

impl Builder {
    pub fn new(files: Vec<String>, grammar: Grammar) -> Self {
        Self {
            module: Module {
                files,
                ..Module::default()
            },
            dialect: grammar.dialect(),
            site: Site { file: 0, block: 0 },
            in_override: false,
            tolerates_unknown: grammar.is_newer,
            declared: HashSet::new(),
        }
    }

    /// An ordinary file must not repeat a declaration, and an override must.
    pub fn declare(&mut self, span: &Range<usize>, what: String) -> Result {
        let is_declared = self.declared.contains(&what);
        if is_declared && !self.in_override {
            return Err(Fault::Duplicate(what).at(span));
        }
        if !is_declared && self.in_override {
            return Err(Fault::NothingToOverride(what).at(span));
        }
        self.declared.insert(what);
        Ok(())
    }

    pub fn declare_block(&mut self, block: &Block<'_>) -> Result {
        if let Some(label) = block
            .labels
            .iter()
            .find(|label| !outline::is_identifier(label))
        {
            return Err(Fault::InvalidName(label.to_string()).at(&block.span));
        }
        let name = block.labels.join(".");
        self.declare(&block.span, format!("{} \"{name}\"", block.kind))
    }

    /// Checks the arguments that calls and resources share.
    pub fn check_repetition(&self, block: &Block<'_>) -> Result {
        let argument = |name| block.body.attribute(name);
        if let (Some(_), Some(for_each)) = (argument("count"), argument("for_each")) {
            return Err(Fault::CountAndForEach.at(&for_each.span));
        }
        match argument("depends_on") {
            Some(depends_on) if self.in_override && !depends_on.value.is_empty_list() => {
                Err(Fault::DependsOnInOverride.at(&depends_on.span))
            }
            _ => Ok(()),
        }
    }

    pub fn unknown_block(&mut self, block: &Block<'_>) -> Result {
        self.unknown(&block.span, "block", &block.kind)
    }

    /// Whether the engine is so new that it may know what tfinit does not. If so, the summary says that there is such a part.
    pub fn leaves_to_engine(&mut self) -> bool {
        self.module.has_unknown_parts |= self.tolerates_unknown;
        self.tolerates_unknown
    }

    /// An error, unless it is left to the engine.
    pub fn unknown(&mut self, span: &Range<usize>, what: &'static str, name: &str) -> Result {
        if self.leaves_to_engine() {
            return Ok(());
        }
        Err(Fault::Unknown {
            product: self.dialect.product,
            what,
            name: name.to_owned(),
        }
        .at(span))
    }

    /// Warnings are stored, so they name a file but no line.
    pub fn warn(&mut self, summary: &'static str, detail: &str) {
        self.report(self.site, Diagnostic::warning(summary, detail));
    }

    /// Adds a diagnostic about the whole file of `site`, unless it repeats the last one.
    pub fn report(&mut self, site: Site, diagnostic: impl Into<Diagnostic>) {
        let place = Place::file(&self.module.file_path("", site));
        let diagnostic = diagnostic.into().at(place);
        if self.module.diagnostics.last() != Some(&diagnostic) {
            self.module.diagnostics.push(diagnostic);
        }
    }
}

pub(super) fn expect_labels(block: &Block<'_>, count: usize) -> Result {
    if block.labels.len() == count {
        return Ok(());
    }
    Err(Fault::LabelCount {
        block: block.kind.to_string(),
        count,
    }
    .at(&block.span))
}
