//! `.tfinit.lock.hcl`: the package of each remote module call.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use super::lock_file::quoted;
use super::outline::{self, Attribute, Block, Body, Expression};
use super::syntax_error::SyntaxFault;
use crate::model::content_id::ContentId;
use crate::model::diagnostic::{Diagnose, Diagnostic, Place};
use crate::model::host::Host;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleVersion;
use crate::model::slash_path;

pub const NAME: &str = ".tfinit.lock.hcl";

const FORMAT: u64 = 1;
const HEADER: &str = "\
# This file is maintained automatically by \"tfinit init\".
# Manual edits may be lost in future updates.
";

/// Entries by manifest key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModuleLock(pub BTreeMap<String, LockedModule>);

#[derive(Clone, Debug, PartialEq)]
pub struct LockedModule {
    /// In normal form, with its secrets masked.
    pub source: String,
    /// Only a registry's module has one.
    pub version: Option<ModuleVersion>,
    /// The folder of the package that a registry or a server's reply leads to. Mostly it is empty.
    pub subdirectory: String,
    pub content: ContentId,
}

/// How one entry differs between two locks.
#[derive(Clone, Debug, PartialEq)]
pub struct EntryChange {
    pub key: String,
    pub from: Option<LockedModule>,
    pub to: Option<LockedModule>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{fault}")]
pub struct ModuleLockError {
    fault: Fault,
    place: Box<Place>,
}

#[derive(Clone, Debug, thiserror::Error)]
enum Fault {
    #[error("It holds the markers of a merge conflict.")]
    MergeMarker,
    #[error(transparent)]
    Syntax(SyntaxFault),
    #[error("It must give its format's version, as in `format = {FORMAT}`.")]
    NoFormat,
    #[error("It is of format {0}, and this tfinit reads format {FORMAT}.")]
    OtherFormat(u64),
    #[error("Only module blocks with one label belong here.")]
    UnknownBlock,
    #[error("No block belongs here.")]
    NestedBlock,
    #[error("The argument {0:?} does not belong here.")]
    UnknownArgument(String),
    #[error("This module is locked twice.")]
    Duplicate,
    #[error("This must be {0}.")]
    Value(&'static str),
    #[error("This entry must have {0}.")]
    Incomplete(&'static str),
}

impl Diagnose for ModuleLockError {
    fn diagnostic(&self) -> Diagnostic {
        let hint = match self.fault {
            Fault::MergeMarker => "keep one side of each conflict, and then run `tfinit init`",
            Fault::OtherFormat(_) => "use the version of tfinit that wrote it, or a newer one",
            _ => {
                "restore the file from version control, or delete it and run `tfinit modules lock`"
            }
        };
        Diagnostic::error("Invalid module lock", self)
            .at((*self.place).clone())
            .hint(hint)
    }
}

impl ModuleLock {
    pub fn parse(source: &[u8], default_host: &Host) -> Result<Self, ModuleLockError> {
        read(source, default_host).map_err(|(span, fault)| ModuleLockError {
            fault,
            place: Box::new(Place::span(NAME, source, span)),
        })
    }

    pub fn render(&self) -> String {
        let mut text = format!("{HEADER}\nformat = {FORMAT}\n");
        for (key, entry) in &self.0 {
            text += &format!("\nmodule {} {{\n", quoted(key));
            let arguments = entry.arguments();
            let width = arguments.iter().map(|(name, _)| name.len()).max();
            let width = width.unwrap_or_default();
            for (name, value) in arguments {
                text += &format!("  {name:width$} = {}\n", quoted(&value));
            }
            text += "}\n";
        }
        text
    }

    /// Sorted by key.
    pub fn changes_to(&self, wanted: &Self) -> Vec<EntryChange> {
        let keys: BTreeSet<_> = self.0.keys().chain(wanted.0.keys()).collect();
        keys.into_iter()
            .filter(|key| self.0.get(*key) != wanted.0.get(*key))
            .map(|key| EntryChange {
                key: key.clone(),
                from: self.0.get(key).cloned(),
                to: wanted.0.get(key).cloned(),
            })
            .collect()
    }
}

impl LockedModule {
    fn arguments(&self) -> Vec<(&'static str, String)> {
        let mut arguments = vec![("source", self.source.clone())];
        if let Some(version) = &self.version {
            arguments.push(("version", version.to_string()));
        }
        if !self.subdirectory.is_empty() {
            arguments.push(("subdirectory", self.subdirectory.clone()));
        }
        arguments.push(match &self.content {
            ContentId::Commit(id) => ("commit", id.clone()),
            ContentId::Hash(hash) => ("hash", hash.to_string()),
        });
        arguments
    }
}

/// What it selects, without its source.
impl fmt::Display for LockedModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            Some(version) => write!(f, "{version} ({})", self.content),
            None => self.content.fmt(f),
        }
    }
}

/// It continues the words "it would have to".
impl fmt::Display for EntryChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        match (&self.from, &self.to) {
            (_, None) => write!(f, "drop {key}"),
            (None, Some(_)) => write!(f, "add {key}"),
            (Some(from), Some(to)) if from.source != to.source => {
                write!(f, "move {key} to {}", to.source)
            }
            (Some(from), Some(to)) => match (&from.version, &to.version) {
                (Some(old), Some(new)) if old != new => write!(f, "move {key} from {old} to {new}"),
                _ => write!(f, "move {key} from {} to {}", from.content, to.content),
            },
        }
    }
}

/// A fault, and the bytes that it is about.
type Located = (Range<usize>, Fault);

fn read(source: &[u8], default_host: &Host) -> Result<ModuleLock, Located> {
    if let Some(span) = merge_marker(source) {
        return Err((span, Fault::MergeMarker));
    }
    let body = outline::parse(source)
        .map_err(|error| (error.offset..error.offset + 1, Fault::Syntax(error.fault)))?;
    check_format(&body)?;
    let mut entries = BTreeMap::new();
    for block in &body.blocks {
        let ("module", [key]) = (&*block.kind, &block.labels[..]) else {
            return Err((block.span.clone(), Fault::UnknownBlock));
        };
        let entry = read_entry(block, default_host)?;
        if entries.insert(key.to_string(), entry).is_some() {
            return Err((block.span.clone(), Fault::Duplicate));
        }
    }
    Ok(ModuleLock(entries))
}

fn merge_marker(source: &[u8]) -> Option<Range<usize>> {
    const MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"|||||||", b"=======", b">>>>>>>"];
    let mut start = 0;
    for line in source.split_inclusive(|&byte| byte == b'\n') {
        if MARKERS.iter().any(|marker| line.starts_with(marker)) {
            return Some(start..start + line.len());
        }
        start += line.len();
    }
    None
}

/// It comes before all else, since another format may have other arguments.
fn check_format(body: &Body<'_>) -> Result<(), Located> {
    let format = body.attribute("format").ok_or((0..0, Fault::NoFormat))?;
    let number = match format.value {
        Expression::Native(text) => String::from_utf8_lossy(text).trim().parse().ok(),
        Expression::Json(_) => None,
    };
    match number {
        Some(FORMAT) => {}
        Some(other) => return Err((format.span.clone(), Fault::OtherFormat(other))),
        None => return Err((format.span.clone(), Fault::NoFormat)),
    }
    match body.attributes.iter().find(|other| other.name != "format") {
        Some(other) => Err(unknown(other)),
        None => Ok(()),
    }
}

fn unknown(attribute: &Attribute<'_>) -> Located {
    let name = attribute.name.to_string();
    (attribute.span.clone(), Fault::UnknownArgument(name))
}

fn read_entry(block: &Block<'_>, default_host: &Host) -> Result<LockedModule, Located> {
    const ARGUMENTS: [&str; 5] = ["source", "version", "subdirectory", "commit", "hash"];
    let body = &block.body;
    if let Some(inner) = body.blocks.first() {
        return Err((inner.span.clone(), Fault::NestedBlock));
    }
    let mut attributes = body.attributes.iter();
    if let Some(other) = attributes.find(|attribute| !ARGUMENTS.contains(&&*attribute.name)) {
        return Err(unknown(other));
    }

    let source = argument(body, "source", "an address in quotes", |text| {
        (!text.is_empty()).then(|| text.to_owned())
    })?;
    let version = argument(body, "version", "a version", ModuleVersion::parse)?;
    let subdirectory = argument(body, "subdirectory", "a folder in the package", |text| {
        (!slash_path::escapes(&slash_path::clean(text))).then(|| text.to_owned())
    })?;
    let commit = argument(body, "commit", "a full commit id", ContentId::parse_commit)?;
    let hash = argument(body, "hash", "an h1: hash", ContentId::parse_hash)?;

    let lacks = |what| (block.span.clone(), Fault::Incomplete(what));
    let source = source.ok_or_else(|| lacks("a source"))?;
    let content = commit
        .xor(hash)
        .ok_or_else(|| lacks("either a commit or a hash"))?;
    let parsed = ModuleSource::parse(&source, default_host);
    match (parsed, &version) {
        (Ok(ModuleSource::Registry { .. }), None) => Err(lacks("a version")),
        (Ok(ModuleSource::Remote(_)), Some(_)) => Err(lacks("a registry's source, or no version")),
        _ => Ok(LockedModule {
            source,
            version,
            subdirectory: subdirectory.unwrap_or_default(),
            content,
        }),
    }
}

fn argument<T>(
    body: &Body<'_>,
    name: &str,
    expected: &'static str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, Located> {
    let Some(attribute) = body.attribute(name) else {
        return Ok(None);
    };
    match attribute.value.literal().and_then(|text| parse(&text)) {
        Some(value) => Ok(Some(value)),
        None => Err((attribute.span.clone(), Fault::Value(expected))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::engine::Flavor;

    const SAMPLE: &str = include_str!("../../testdata/module-lock-v1/.tfinit.lock.hcl");

    fn parse(text: &str) -> Result<ModuleLock, ModuleLockError> {
        ModuleLock::parse(text.as_bytes(), &Flavor::Terraform.dialect().registry())
    }

    #[test]
    fn the_sample_is_written_as_it_was_read_however_it_was_saved() {
        let as_on_windows = format!("\u{feff}{}", SAMPLE.trim_end().replace('\n', "\r\n"));
        for text in [SAMPLE, &as_on_windows] {
            assert_eq!(parse(text).unwrap().render(), SAMPLE);
        }
    }

    #[test]
    fn a_source_keeps_quotes_and_template_marks() {
        let mut lock = parse(SAMPLE).unwrap();
        lock.0.get_mut("dns").unwrap().source = r#"https://files.test/${a}%{b}"\é.zip"#.to_owned();
        assert_eq!(parse(&lock.render()).unwrap(), lock);
    }

    #[test]
    fn each_kind_of_damage_names_its_line() {
        let cases = [
            ("format = 1\n", "", 1, "must give its format"),
            ("format = 1", "format = 2\nnew = 1", 4, "of format 2"),
            ("format = 1", "format = 1\nother = 1", 5, "\"other\""),
            ("module \"app\"", "=======\nmodule \"app\"", 6, "merge"),
            ("module \"app\"", "provider \"app\"", 6, "Only module"),
            ("module \"app.net\"", "module \"app\"", 11, "twice"),
            ("commit = \"9", "commit = \"x", 8, "full commit id"),
            ("  version = \"1.4.2\"\n", "", 11, "a version"),
            ("\"h1:", "\"h1:A", 19, "an h1: hash"),
            ("\"modules/queue\"", "\"../queue\"", 25, "a folder"),
        ];
        for (old, new, line, words) in cases {
            let error = parse(&SAMPLE.replacen(old, new, 1)).unwrap_err();
            assert_eq!(error.place.line, line, "{error}");
            assert!(error.to_string().contains(words), "{error}");
        }
    }

    #[test]
    fn a_cut_file_is_an_error_or_holds_whole_entries() {
        let whole = parse(SAMPLE).unwrap();
        for lock in (0..SAMPLE.len()).filter_map(|end| parse(&SAMPLE[..end]).ok()) {
            assert!(lock.0.iter().all(|(key, entry)| whole.0[key] == *entry));
        }
    }
}
