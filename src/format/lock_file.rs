//! `.terraform.lock.hcl`, byte for byte as the engines write it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Range;

use super::outline::{self, Attribute, Block, Body, Expression};
use super::syntax_error::InvalidFile;
use crate::model::diagnostic::{Diagnose, Diagnostic, Place};
use crate::model::engine::Dialect;
use crate::model::package_hash::PackageHash;
use crate::model::provider::{AddressError, ProviderAddress};
use crate::model::provider_version::{ProviderConstraints, ProviderVersion};
use crate::model::value::Value;
use crate::model::version_error::VersionError;

pub const NAME: &str = ".terraform.lock.hcl";

/// Evaluates a constant expression that is more than a literal.
pub type Evaluate = fn(&Expression<'_>) -> Option<Value>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LockFile(pub BTreeMap<ProviderAddress, LockEntry>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LockEntry {
    pub version: ProviderVersion,
    /// A note for readers. Selection never uses it.
    pub constraints: ProviderConstraints,
    /// In the file's order: a list that is only out of order counts as a change.
    pub hashes: Vec<PackageHash>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum LockFileError {
    #[error(transparent)]
    Syntax(#[from] InvalidFile),
    #[error("{fault}")]
    Invalid { fault: LockFault, place: Box<Place> },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum LockFault {
    #[error("Only provider blocks belong here.")]
    TopLevelArgument,
    #[error("Only provider blocks with one label belong here.")]
    UnknownBlock,
    #[error("This provider is locked twice.")]
    Duplicate,
    #[error("The provider address is invalid: {0}.")]
    Address(#[from] AddressError),
    #[error("A built-in provider cannot be locked.")]
    BuiltIn,
    #[error("The {what} must be written as {canonical:?}.")]
    NotCanonical {
        what: &'static str,
        canonical: String,
    },
    #[error("The {0} must be a string.")]
    NotAString(&'static str),
    #[error("This is not a version.")]
    Version,
    #[error("{0}.")]
    Constraints(#[from] VersionError),
    #[error("The hashes must be a list of at least one \"scheme:value\".")]
    Hashes,
    #[error("The argument {0:?} does not belong here.")]
    UnknownArgument(String),
    #[error("No block belongs here.")]
    NestedBlock,
    #[error("This entry has no version.")]
    NoVersion,
}

impl Diagnose for LockFileError {
    fn diagnostic(&self) -> Diagnostic {
        let diagnostic = match self {
            Self::Syntax(cause) => cause.diagnostic(),
            Self::Invalid { fault, place } => {
                Diagnostic::error("Invalid dependency lock file", fault).at((**place).clone())
            }
        };
        diagnostic.hint("restore the file from version control, or delete it and run `tfinit init` to select afresh")
    }
}

impl LockFile {
    pub fn parse(
        source: &[u8],
        dialect: &Dialect,
        evaluate: Evaluate,
    ) -> Result<Self, LockFileError> {
        let body = outline::parse(source).map_err(|error| error.in_file(NAME, source))?;
        Reader {
            source,
            dialect,
            evaluate,
        }
        .file(&body)
    }

    /// Whether `other` must be written in its place. A change of constraints alone is no reason.
    pub fn differs_from(&self, other: &Self) -> bool {
        let selects_the_same = |(ours, theirs): (&LockEntry, &LockEntry)| {
            ours.version == theirs.version && ours.hashes == theirs.hashes
        };
        let mut pairs = self.0.values().zip(other.0.values());
        !(self.0.keys().eq(other.0.keys()) && pairs.all(selects_the_same))
    }

    pub fn render(&self, dialect: &Dialect) -> String {
        let mut text = format!(
            "# This file is maintained automatically by \"{} init\".\n# Manual edits may be lost in future updates.\n",
            dialect.command
        );
        for (address, entry) in &self.0 {
            text += &format!("\nprovider \"{address}\" {{\n");
            if entry.constraints.is_empty() {
                text += &format!("  version = \"{}\"\n", entry.version);
            } else {
                text += &format!("  version     = \"{}\"\n", entry.version);
                text += &format!("  constraints = \"{}\"\n", entry.constraints);
            }
            if !entry.hashes.is_empty() {
                text += "  hashes = [\n";
                for hash in &entry.hashes {
                    text += &format!("    {},\n", quoted(hash.as_str()));
                }
                text += "  ]\n";
            }
            text += "}\n";
        }
        text
    }
}

pub(super) fn quoted(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '"' | '\\' => escaped.extend(['\\', character]),
            _ if character.is_control() => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    let escaped = escaped.replace("${", "$${").replace("%{", "%%{");
    format!("\"{escaped}\"")
}

struct Reader<'a> {
    source: &'a [u8],
    dialect: &'a Dialect,
    evaluate: Evaluate,
}

impl Reader<'_> {
    fn file(&self, body: &Body<'_>) -> Result<LockFile, LockFileError> {
        if let Some(attribute) = body.attributes.first() {
            return Err(self.error(&attribute.span, LockFault::TopLevelArgument));
        }
        let mut entries = BTreeMap::new();
        // The engines reserve `module` blocks for later, and pass over them.
        for block in body.blocks.iter().filter(|block| block.kind != "module") {
            let address = self
                .address(block)
                .map_err(|fault| self.error(&block.span, fault))?;
            if entries.insert(address, self.entry(block)?).is_some() {
                return Err(self.error(&block.span, LockFault::Duplicate));
            }
        }
        Ok(LockFile(entries))
    }

    fn address(&self, block: &Block<'_>) -> Result<ProviderAddress, LockFault> {
        let ("provider", [label]) = (&*block.kind, &block.labels[..]) else {
            return Err(LockFault::UnknownBlock);
        };
        let address = ProviderAddress::parse(label, &self.dialect.registry())?;
        if address.is_built_in() {
            return Err(LockFault::BuiltIn);
        }
        require_canonical("address", label, address)
    }

    fn entry(&self, block: &Block<'_>) -> Result<LockEntry, LockFileError> {
        let mut version = None;
        let mut constraints = ProviderConstraints::default();
        let mut hashes = Vec::new();
        for Attribute { name, span, value } in &block.body.attributes {
            let located = |fault| self.error(span, fault);
            match &**name {
                "version" => version = Some(self.version(value).map_err(located)?),
                "constraints" => constraints = self.constraints(value).map_err(located)?,
                "hashes" => hashes = self.hashes(value).map_err(located)?,
                _ => return Err(located(LockFault::UnknownArgument(name.to_string()))),
            }
        }
        if let Some(inner) = block.body.blocks.first() {
            return Err(self.error(&inner.span, LockFault::NestedBlock));
        }
        let version = version.ok_or_else(|| self.error(&block.span, LockFault::NoVersion))?;
        Ok(LockEntry {
            version,
            constraints,
            hashes,
        })
    }

    fn version(&self, value: &Expression<'_>) -> Result<ProviderVersion, LockFault> {
        let written = self.text(value).ok_or(LockFault::NotAString("version"))?;
        let version = ProviderVersion::parse(&written).ok_or(LockFault::Version)?;
        require_canonical("version", &written, version)
    }

    fn constraints(&self, value: &Expression<'_>) -> Result<ProviderConstraints, LockFault> {
        let written = self
            .text(value)
            .ok_or(LockFault::NotAString("constraints"))?;
        if written.is_empty() {
            return Ok(ProviderConstraints::default());
        }
        require_canonical(
            "constraints",
            &written,
            ProviderConstraints::parse(&written)?,
        )
    }

    fn hashes(&self, value: &Expression<'_>) -> Result<Vec<PackageHash>, LockFault> {
        let items = value.items().unwrap_or_default();
        if items.is_empty() {
            return Err(LockFault::Hashes);
        }
        let hashes = items
            .iter()
            .map(|item| PackageHash::parse(&self.text(item)?));
        hashes.collect::<Option<_>>().ok_or(LockFault::Hashes)
    }

    fn text(&self, value: &Expression<'_>) -> Option<String> {
        match value.literal() {
            Some(text) => Some(text.into_owned()),
            None => (self.evaluate)(value)?.as_text(),
        }
    }

    fn error(&self, span: &Range<usize>, fault: LockFault) -> LockFileError {
        let place = Box::new(Place::span(NAME, self.source, span.clone()));
        LockFileError::Invalid { fault, place }
    }
}

/// The engines refuse any spelling but the one that they would write.
fn require_canonical<T: Display>(
    what: &'static str,
    written: &str,
    parsed: T,
) -> Result<T, LockFault> {
    let canonical = parsed.to_string();
    if canonical != written {
        return Err(LockFault::NotCanonical { what, canonical });
    }
    Ok(parsed)
}
