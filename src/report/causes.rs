//! Gathers the diagnostics of a run by their cause.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use super::wording::{counted, some_of};
use crate::model::diagnostic::{Diagnostic, Place, Severity};
use crate::model::{redact, slash_path};
use crate::workspace::RootReport;

/// The causes of each severity that one root may show. More would bury the first.
const MOST_PER_ROOT: usize = 10;
const MOST_ROOTS_NAMED: usize = 5;
const MOST_PLACES_NAMED: usize = 3;

/// One thing that is wrong, with everywhere that it was met.
pub(super) struct Cause<'a> {
    /// The diagnostic that is shown for all of them. Its place is in the first of `roots`.
    pub first: &'a Diagnostic,
    roots: Vec<&'a str>,
    /// As `FILE:LINE`, from the current folder. That of `first` is among them.
    places: BTreeSet<String>,
}

type Key<'a> = (bool, &'a str, &'a str, Option<&'a str>);

fn key(diagnostic: &Diagnostic) -> Key<'_> {
    (
        diagnostic.is_error(),
        &diagnostic.summary,
        diagnostic.cause(),
        diagnostic.hint.as_deref(),
    )
}

/// Warnings come before errors, and otherwise the order is that of `roots`.
pub(super) fn gather<'a>(
    roots: &'a [Arc<RootReport>],
    notices: &'a [Diagnostic],
) -> Vec<Cause<'a>> {
    let of_run = notices.iter().map(|notice| (notice, None));
    let of_roots = roots.iter().flat_map(|root| {
        let shown = worth_showing(&root.diagnostics);
        shown.map(|diagnostic| (diagnostic, Some(root.name.as_str())))
    });
    let mut causes = Vec::new();
    let mut positions = HashMap::new();
    for (diagnostic, root) in of_run.chain(of_roots) {
        let position = *positions
            .entry((key(diagnostic), root.is_some()))
            .or_insert_with(|| {
                causes.push(Cause::new(diagnostic, &[]));
                causes.len() - 1
            });
        causes[position].add(diagnostic, root);
    }
    causes.sort_by_key(|cause| cause.first.severity);
    causes
}

/// Warnings must not crowd out errors, nor errors without a line those with one.
fn worth_showing(diagnostics: &[Diagnostic]) -> impl Iterator<Item = &Diagnostic> {
    [Severity::Warning, Severity::Error]
        .into_iter()
        .flat_map(move |severity| {
            let alike = diagnostics
                .iter()
                .filter(|diagnostic| diagnostic.severity == severity);
            let mut shown = Vec::from_iter(alike);
            shown.sort_by_key(|diagnostic| {
                diagnostic
                    .place
                    .as_ref()
                    .is_none_or(|place| place.line == 0)
            });
            let mut kept = BTreeSet::new();
            shown.retain(|diagnostic| {
                if kept.len() < MOST_PER_ROOT {
                    kept.insert(key(diagnostic));
                }
                kept.contains(&key(diagnostic))
            });
            shown
        })
}

impl<'a> Cause<'a> {
    /// For a diagnostic that is the same in all of `roots`.
    pub fn new(first: &'a Diagnostic, roots: &[&'a str]) -> Self {
        Self {
            first,
            roots: roots.to_vec(),
            places: BTreeSet::new(),
        }
    }

    fn add(&mut self, diagnostic: &Diagnostic, root: Option<&'a str>) {
        if self.roots.last().copied() != root {
            self.roots.extend(root);
        }
        let place = diagnostic.place.as_ref();
        self.places.extend(place.map(|place| label(root, place)));
    }

    /// The place of `first`, with its file as seen from the current folder.
    pub fn place(&self) -> Option<(String, &'a Place)> {
        let place = self.first.place.as_deref()?;
        Some((file(self.roots.first().copied(), place), place))
    }

    /// The detail, the other places, the roots and the hint.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.first.detail.lines().map(str::to_owned));
        let shown = self.first.place.as_ref();
        let shown = shown.map(|place| label(self.roots.first().copied(), place));
        let others = self
            .places
            .iter()
            .filter(|place| Some(*place) != shown.as_ref());
        let others = Vec::from_iter(others.map(String::as_str));
        if !others.is_empty() {
            lines.push(format!("also at: {}", some_of(&others, MOST_PLACES_NAMED)));
        }
        if !matches!(self.roots[..], [] | ["."]) {
            let count = match self.roots.len() {
                1 => "root".to_owned(),
                count => counted(count, "root"),
            };
            let names = redact::printable(&some_of(&self.roots, MOST_ROOTS_NAMED));
            lines.push(format!("{count}: {names}"));
        }
        lines.extend(self.first.hint.iter().map(|hint| format!("hint: {hint}")));
        lines
    }
}

fn file(root: Option<&str>, place: &Place) -> String {
    match root.filter(|_| !Path::new(&place.file).is_absolute()) {
        Some(root) => redact::printable(&slash_path::join(root, &place.file)),
        None => place.file.clone(),
    }
}

fn label(root: Option<&str>, place: &Place) -> String {
    match place.line {
        0 => file(root, place),
        line => format!("{}:{line}", file(root, place)),
    }
}
