//! `.terraform.lock.hcl`, byte for byte as the engines write it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use super::outline::{self, Attribute, Block, Expression};
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::engine::Dialect;
use crate::model::package_hash::PackageHash;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::{ProviderConstraints, ProviderVersion};
use crate::model::value::Value;

pub const NAME: &str = ".terraform.lock.hcl";

/// Evaluates a constant expression that is more than a literal.
pub type Evaluate = fn(&Expression<'_>) -> Option<Value>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LockFile(pub BTreeMap<ProviderAddress, LockEntry>);

#[derive(Clone, Debug, PartialEq)]
pub struct LockEntry {
    pub version: ProviderVersion,
    /// A note for readers. Selection never uses it.
    pub constraints: ProviderConstraints,
    /// In the file's order: a list that is only out of order counts as a change.
    pub hashes: Vec<PackageHash>,
}

impl LockFile {
    pub fn parse(source: &[u8], dialect: &Dialect, evaluate: Evaluate) -> Result<Self> {
        const WAY_OUT: &str = "restore the file from version control, or delete it and run `tfinit init` to select afresh";
        let invalid = |(span, detail): Problem| {
            Diagnostic::error("Invalid dependency lock file", detail)
                .at(Place::span(NAME, source, span))
                .hint(WAY_OUT)
        };
        let body =
            outline::parse(source).map_err(|error| error.in_file(NAME, source).hint(WAY_OUT))?;
        if let Some(attribute) = body.attributes.first() {
            return Err(invalid((
                attribute.span.clone(),
                "Only provider blocks belong here.".to_owned(),
            )));
        }
        let mut entries = BTreeMap::new();
        for block in body.blocks.iter().filter(|block| block.kind != "module") {
            let address =
                address(block, dialect).map_err(|detail| invalid((block.span.clone(), detail)))?;
            if entries
                .insert(address, entry(block, evaluate).map_err(invalid)?)
                .is_some()
            {
                return Err(invalid((
                    block.span.clone(),
                    "This provider is locked twice.".to_owned(),
                )));
            }
        }
        Ok(Self(entries))
    }

    /// Whether writing `other` in its place is called for. Constraints alone never are.
    pub fn differs_from(&self, other: &Self) -> bool {
        let selection = |(address, entry): (&ProviderAddress, &LockEntry)| {
            (address.clone(), entry.version.clone(), entry.hashes.clone())
        };
        !self
            .0
            .iter()
            .map(selection)
            .eq(other.0.iter().map(selection))
    }

    pub fn render(&self, dialect: &Dialect) -> String {
        let mut text = format!(
            "# This file is maintained automatically by \"{} init\".\n# Manual edits may be lost in future updates.\n",
            dialect.command
        );
        for (
            address,
            LockEntry {
                version,
                constraints,
                hashes,
            },
        ) in &self.0
        {
            let _ = writeln!(text, "\nprovider \"{address}\" {{");
            let _ = match constraints.is_empty() {
                true => writeln!(text, "  version = \"{version}\""),
                false => writeln!(
                    text,
                    "  version     = \"{version}\"\n  constraints = \"{constraints}\""
                ),
            };
            if !hashes.is_empty() {
                let lines: String = hashes
                    .iter()
                    .map(|hash| format!("    {},\n", quoted(hash.as_str())))
                    .collect();
                let _ = writeln!(text, "  hashes = [\n{lines}  ]");
            }
            text += "}\n";
        }
        text
    }
}

fn quoted(text: &str) -> String {
    let escaped = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_control() => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    format!(
        "\"{}\"",
        text.chars()
            .map(escaped)
            .collect::<String>()
            .replace("${", "$${")
            .replace("%{", "%%{")
    )
}

type Problem = (Range<usize>, String);

fn address(block: &Block<'_>, dialect: &Dialect) -> Result<ProviderAddress, String> {
    let ("provider", [label]) = (&*block.kind, &block.labels[..]) else {
        return Err("Only provider blocks with one label belong here.".to_owned());
    };
    match ProviderAddress::parse(label, &dialect.registry()) {
        Err(reason) => Err(format!("The provider address is invalid: {reason}.")),
        Ok(address) if address.is_built_in() => {
            Err("A built-in provider cannot be locked.".to_owned())
        }
        Ok(address) if address.to_string() != *label => {
            Err(format!("The address must be written as \"{address}\"."))
        }
        Ok(address) => Ok(address),
    }
}

fn entry(block: &Block<'_>, evaluate: Evaluate) -> Result<LockEntry, Problem> {
    let text = |value: &Expression<'_>| {
        value
            .literal()
            .map(String::from)
            .or_else(|| evaluate(value)?.as_text())
    };
    let (mut version, mut constraints, mut hashes) =
        (None, ProviderConstraints::default(), Vec::new());
    for Attribute { name, span, value } in &block.body.attributes {
        let problem = |detail: String| (span.clone(), detail);
        let written =
            || text(value).ok_or_else(|| problem(format!("The {name} must be a string.")));
        let canonical = |normal: String| match written()? == normal {
            true => Ok(()),
            false => Err(problem(format!(
                "The {name} must be written as {normal:?}."
            ))),
        };
        match &**name {
            "version" => {
                let parsed = ProviderVersion::parse(&written()?)
                    .ok_or_else(|| problem("This is not a version.".to_owned()))?;
                canonical(version.insert(parsed).to_string())?;
            }
            "constraints" if written()?.is_empty() => {}
            "constraints" => {
                constraints = ProviderConstraints::parse(&written()?)
                    .map_err(|reason| problem(format!("{reason}.")))?;
                canonical(constraints.to_string())?;
            }
            "hashes" => {
                let parsed = |items: Vec<Expression<'_>>| {
                    items
                        .iter()
                        .map(|item| PackageHash::parse(&text(item)?))
                        .collect()
                };
                let list = value
                    .items()
                    .filter(|items| !items.is_empty())
                    .and_then(parsed);
                hashes = list.ok_or_else(|| {
                    problem(
                        "The hashes must be a list of at least one \"scheme:value\".".to_owned(),
                    )
                })?;
            }
            _ => {
                return Err(problem(format!(
                    "The argument {name:?} does not belong here."
                )));
            }
        }
    }
    if let Some(inner) = block.body.blocks.first() {
        return Err((inner.span.clone(), "No block belongs here.".to_owned()));
    }
    let version =
        version.ok_or_else(|| (block.span.clone(), "This entry has no version.".to_owned()))?;
    Ok(LockEntry {
        version,
        constraints,
        hashes,
    })
}
