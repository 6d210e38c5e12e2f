//! Changes to a root in words: those that were made, and those that `-dry-run` found.

use std::fmt::Display;
use std::sync::Arc;

use crate::apply::Change;
use crate::format::{lock_file, module_lock};
use crate::model::redact;
use crate::model::secret_url::SecretUrl;
use crate::model::url_query::UrlQuery;
use crate::plan::backend::has_remote_workspaces;
use crate::workspace::RootReport;

#[derive(Clone, Copy, PartialEq)]
pub enum Tense {
    Done,
    Planned,
}

/// A change that puts something with a version in place.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Versions {
    pub name: String,
    /// `None` if there was none.
    pub from: Option<String>,
    pub to: String,
}

impl Versions {
    pub fn of(change: &Change) -> Option<Self> {
        let new = |name, from: Option<&dyn Display>, to: &dyn Display| Self {
            name,
            from: from.map(ToString::to_string),
            to: to.to_string(),
        };
        match change {
            Change::Module {
                source,
                from,
                to: Some(to),
                ..
            } => Some(new(
                source.to_string(),
                from.as_ref().map(|from| from as _),
                to,
            )),
            Change::Module {
                source,
                earlier_source: Some(earlier),
                ..
            } => {
                let (name, to) = split_ref(source)?;
                let (earlier_name, from) = split_ref(earlier)?;
                (name == earlier_name && from != to).then(|| new(name, Some(&from), &to))
            }
            Change::Provider {
                address, from, to, ..
            } => Some(new(
                address.short(),
                from.as_ref().map(|from| from as _),
                to,
            )),
            _ => None,
        }
    }

    pub fn is_move(&self) -> bool {
        self.from.as_ref().is_some_and(|from| *from != self.to)
    }
}

/// A source, masked and without its `ref`, and that ref. It is all the version that a git module has.
fn split_ref(source: &SecretUrl) -> Option<(String, String)> {
    let masked = source.to_string();
    let (location, mut query) = UrlQuery::split(&masked);
    let reference = query.take("ref")?;
    Some((location.to_owned(), reference))
}

impl Display for Versions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.from.as_ref().filter(|_| self.is_move()) {
            Some(from) => write!(f, "{} {from} -> {}", self.name, self.to),
            None => write!(f, "{} {}", self.name, self.to),
        }
    }
}

/// That the manifest was written goes without saying if modules have changed.
pub(super) fn worth_telling(changes: &[Change], tense: Tense) -> impl Iterator<Item = &Change> {
    let is_implied = tense == Tense::Done
        && changes
            .iter()
            .any(|change| matches!(change, Change::Module { .. }));
    changes
        .iter()
        .filter(move |change| !(is_implied && matches!(change, Change::Manifest)))
}

pub(super) fn describe(change: &Change, tense: Tense) -> String {
    redact::printable(&match tense {
        Tense::Done => done(change),
        Tense::Planned => planned(change),
    })
}

fn done(change: &Change) -> String {
    match change {
        Change::Module {
            key,
            source,
            dir,
            to: Some(version),
            ..
        } => format!("{key} in {dir} ({source} {version})"),
        Change::Module {
            key, source, dir, ..
        } if source.expose().starts_with('.') => format!("{key} in {dir}"),
        Change::Module {
            key, source, dir, ..
        } => format!("{key} in {dir} ({source})"),
        Change::ModuleFilled(key) => format!("Filled up the sparse copy of {key}"),
        Change::Manifest => "Rewrote the module manifest".to_owned(),
        Change::ModuleLock(_) => format!("Wrote {}", module_lock::NAME),
        Change::PluginDirs => "Saved where providers come from".to_owned(),
        Change::Provider {
            address,
            to,
            signer,
            ..
        } => format!("Installed {} v{to} ({signer})", address.short()),
        Change::WorkspaceFolder(folder) => format!("Created {folder}"),
        Change::Workspace(name) => format!("Selected the workspace {name}"),
        Change::Backend(kind) if has_remote_workspaces(kind) => {
            format!(
                "Saved the {kind:?} backend without checking its workspace; if that is new, create it with -check-backend"
            )
        }
        Change::Backend(kind) => format!("Saved the {kind:?} backend"),
        Change::LockFile => format!("Wrote {}", lock_file::NAME),
        Change::HandedOver(purpose) => format!("Had the engine {}", purpose.purpose()),
        Change::Copied(source) => format!("Copied {source}"),
        Change::Mirrored(target) => format!(
            "Mirrored {} {} for {}",
            target.address.short(),
            target.version,
            target.platform
        ),
    }
}

fn planned(change: &Change) -> String {
    let versions = Versions::of(change).map(|versions| versions.to_string());
    match change {
        Change::Module {
            key, source, dir, ..
        } if source.expose().starts_with('.') => format!("record module {key} in {dir}"),
        Change::Module { key, source, .. } => format!(
            "place module {key}: {}",
            versions.unwrap_or_else(|| source.to_string())
        ),
        Change::ModuleFilled(key) => format!("fill up the sparse copy of module {key}"),
        Change::Manifest => "write the module manifest".to_owned(),
        Change::ModuleLock(entries) => {
            let entries: Vec<_> = entries.iter().map(ToString::to_string).collect();
            format!("write {}, to {}", module_lock::NAME, entries.join(", "))
        }
        Change::PluginDirs => "save where providers come from".to_owned(),
        Change::Provider { .. } => format!("place provider {}", versions.unwrap_or_default()),
        Change::WorkspaceFolder(folder) => format!("create {folder}"),
        Change::Workspace(name) => format!("select the workspace {name}"),
        Change::Backend(kind) => format!("save the {kind:?} backend"),
        Change::LockFile => format!("write {}", lock_file::NAME),
        Change::HandedOver(purpose) => format!("hand over to the engine, to {}", purpose.purpose()),
        Change::Copied(source) => {
            format!("copy {source} into the root, and then initialise the copy")
        }
        Change::Mirrored(target) => format!("mirror {target}"),
    }
}

/// `-dry-run`'s data: each root that has steps, with those steps in order.
pub fn list_steps(roots: &[Arc<RootReport>]) -> String {
    let mut text = String::new();
    for root in roots.iter().filter(|root| !root.changes.is_empty()) {
        text += &format!("{}:\n", redact::printable(&root.name));
        text.extend(
            root.changes
                .iter()
                .map(|change| format!("  {}\n", describe(change, Tense::Planned))),
        );
    }
    text
}
