//! Each dependency's versions in use, with their roots and what holds them back.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::names::{by_version, headings, location_as_json};
use super::table::Table;
use crate::plan::usage::{Dependency, Holder, Standing, VersionStatus};
use crate::report::wording::counted;

/// In an overview, the characters that a row's roots may take, and the lines that its holders may.
const ROOM_FOR_ROOTS: usize = 80;
const MOST_HOLDERS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Verbosity {
    Overview,
    /// Every root and every holder.
    Full,
}

pub struct Report<'a>(BTreeMap<&'a Dependency, Vec<Row<'a>>>);

/// The roots that stand alike.
struct Row<'a> {
    /// Of the first of them.
    standing: &'a Standing,
    roots: BTreeSet<&'a str>,
    /// With the roots that each holds back.
    holders: BTreeMap<&'a Holder, BTreeSet<&'a str>>,
}

impl<'a> Report<'a> {
    pub fn new(found: impl Iterator<Item = (&'a str, &'a Standing)>) -> Self {
        let mut rows = BTreeMap::new();
        for (root, standing) in found {
            let versions = [&standing.in_use, &standing.allowed, &standing.newest];
            let key = (&standing.dependency, versions, standing.status);
            let row = rows.entry(key).or_insert_with(|| Row {
                standing,
                roots: BTreeSet::new(),
                holders: BTreeMap::new(),
            });
            row.roots.insert(root);
            for holder in &standing.holders {
                row.holders.entry(holder).or_default().insert(root);
            }
        }
        let mut by_dependency: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for ((dependency, ..), row) in rows {
            by_dependency.entry(dependency).or_default().push(row);
        }
        for rows in by_dependency.values_mut() {
            rows.sort_by(|one, other| {
                let (one, other) = (one.standing, other.standing);
                by_version(one.in_use.as_deref(), other.in_use.as_deref())
                    .then_with(|| by_version(one.allowed.as_deref(), other.allowed.as_deref()))
            });
        }
        Self(by_dependency)
    }

    /// What needs attention comes last, where a terminal leaves it in view.
    pub fn table(&self, verbosity: Verbosity) -> String {
        let headings = headings(self.0.keys().copied());
        let mut sections = Vec::new();
        for (status, title) in [
            (VersionStatus::Current, "Up to date"),
            (VersionStatus::Unversioned, "Not at a version"),
            (VersionStatus::Unknown, "Unknown"),
            (VersionStatus::Behind, "Outdated"),
        ] {
            let listed = self.0.iter().filter(|(_, rows)| worst(rows) == status);
            let listed: Vec<_> = listed.collect();
            if listed.is_empty() {
                continue;
            }
            let mut table = Table::default();
            table.row(&[&format!("{title}:")]);
            table.row(&["  IN USE", "ALLOWED", "NEWEST", "ROOTS"]);
            for (dependency, rows) in listed {
                table.row(&[&headings[dependency]]);
                rows.iter()
                    .for_each(|row| row.add_to(&mut table, verbosity));
            }
            sections.push(table.render());
        }
        sections.join("\n")
    }

    pub fn summary(&self, roots: usize, verbosity: Verbosity) -> String {
        let count = |is_of_kind: fn(&Dependency) -> bool| {
            let all = self.0.iter().filter(|(listed, _)| is_of_kind(listed));
            let all: Vec<_> = all.map(|(_, rows)| worst(rows)).collect();
            let behind = all.iter().filter(|worst| **worst == VersionStatus::Behind);
            (behind.count(), all.len())
        };
        let (providers_behind, providers) =
            count(|listed| matches!(listed, Dependency::Provider(_)));
        let (packages_behind, packages) = count(|listed| matches!(listed, Dependency::Package(_)));
        let mut text = format!(
            "\nOutdated in {}: {providers_behind} of {} and {packages_behind} of {}.\n",
            counted(roots, "root"),
            counted(providers, "provider"),
            counted(packages, "module package"),
        );
        let rows = || self.0.values().flatten();
        if rows().any(Row::can_be_upgraded) {
            text += "`tfinit init -recursive -upgrade=ADDRESS` moves one to what is allowed.\n";
        }
        if verbosity == Verbosity::Overview && rows().any(Row::is_cut_short) {
            text += "`tfinit outdated ADDRESS` names every root and every line.\n";
        }
        text
    }

    pub fn json(&self, failed_roots: &[&str]) -> String {
        let dependency = |(dependency, rows): (&&Dependency, &Vec<Row<'_>>)| {
            json!({
                "kind": dependency.kind(),
                "address": dependency.to_string(),
                "outdated": worst(rows) == VersionStatus::Behind,
                "versions": rows.iter().map(Row::json).collect::<Vec<_>>(),
            })
        };
        let document = json!({
            "format_version": 1,
            "dependencies": self.0.iter().map(dependency).collect::<Vec<_>>(),
            "failed_roots": failed_roots,
        });
        format!("{document:#}\n")
    }
}

fn worst(rows: &[Row<'_>]) -> VersionStatus {
    let all = rows.iter().map(|row| row.standing.status);
    all.min().unwrap_or(VersionStatus::Current)
}

impl<'a> Row<'a> {
    fn can_be_upgraded(&self) -> bool {
        let standing = self.standing;
        standing.status == VersionStatus::Behind
            && standing.allowed.is_some()
            && standing.allowed != standing.in_use
    }

    fn is_cut_short(&self) -> bool {
        self.holders.len() > MOST_HOLDERS || self.roots_that_fit().len() < self.roots.len()
    }

    /// One at least.
    fn roots_that_fit(&self) -> Vec<&'a str> {
        let mut width = 0;
        let fits = |root: &&str| {
            let is_first = width == 0;
            width += root.len() + ", ".len();
            is_first || width <= ROOM_FOR_ROOTS
        };
        self.roots.iter().copied().take_while(fits).collect()
    }

    fn add_to(&self, table: &mut Table, verbosity: Verbosity) {
        let standing = self.standing;
        let absent = match standing.status {
            VersionStatus::Unknown => "?",
            _ => "-",
        };
        let mut lines = self.root_lines(verbosity);
        lines.extend(self.holder_lines(verbosity));
        let in_use = format!("  {}", standing.in_use.as_deref().unwrap_or(absent));
        let allowed = standing.allowed.as_deref().unwrap_or(absent);
        let newest = standing.newest.as_deref().unwrap_or(absent);
        for (position, line) in lines.iter().enumerate() {
            match position {
                0 => table.row(&[&in_use, allowed, newest, line]),
                _ => table.row(&["", "", "", line]),
            }
        }
    }

    fn root_lines(&self, verbosity: Verbosity) -> Vec<String> {
        let shown = self.roots_that_fit();
        match (self.roots.len() - shown.len(), verbosity) {
            (0, _) => vec![shown.join(", ")],
            (more, Verbosity::Overview) => vec![format!("{} and {more} more", shown.join(", "))],
            (_, Verbosity::Full) => self.roots.iter().map(|root| (*root).to_owned()).collect(),
        }
    }

    /// Those that hold back the most roots come first.
    fn holder_lines(&self, verbosity: Verbosity) -> Vec<String> {
        let mut holders: Vec<_> = self.holders.iter().collect();
        holders.sort_by_key(|(holder, roots)| (Reverse(roots.len()), holder.at.package.is_some()));
        let shown = match verbosity {
            Verbosity::Overview if holders.len() > MOST_HOLDERS => MOST_HOLDERS - 1,
            _ => holders.len(),
        };
        let mut lines = Vec::new();
        for (holder, _) in &holders[..shown] {
            lines.push(match &holder.constraint {
                Some(constraint) => format!("  held by {} ({constraint})", holder.at),
                None => format!("  held by {}", holder.at),
            });
        }
        if shown < holders.len() {
            lines.push(format!("  and by {} more lines", holders.len() - shown));
        }
        lines
    }

    fn json(&self) -> Value {
        let holders = self.holders.iter().map(|(holder, roots)| {
            let mut members = location_as_json(&holder.at);
            members["constraint"] = json!(holder.constraint);
            members["roots"] = json!(roots);
            members
        });
        let status = match self.standing.status {
            VersionStatus::Behind => "outdated",
            VersionStatus::Unknown => "unknown",
            VersionStatus::Unversioned => "unversioned",
            VersionStatus::Current => "current",
        };
        json!({
            "status": status,
            "in_use": self.standing.in_use,
            "allowed": self.standing.allowed,
            "newest": self.standing.newest,
            "roots": self.roots,
            "held_by": holders.collect::<Vec<_>>(),
        })
    }
}
