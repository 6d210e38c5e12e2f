//! The project file's globs. They start from its folder, and take what lies at or below a match.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Serialize;

use super::error::ProjectFault;
use crate::model::slash_path;

pub(super) struct Pattern {
    written: String,
    /// How many `..` it starts with.
    climb: usize,
    /// The rest.
    glob: Glob,
}

impl Pattern {
    pub fn parse(written: &str) -> Result<Self, ProjectFault> {
        let invalid = |reason: &str| ProjectFault::Pattern {
            pattern: written.to_owned(),
            reason: reason.to_owned(),
        };
        match written.chars().next() {
            None => return Err(invalid("it is empty")),
            Some('/') => return Err(invalid("it must not start with a slash")),
            Some('!') => return Err(invalid("patterns cannot be negated")),
            Some(_) if written.contains("{root}") || written.contains("{name}") => {
                return Err(invalid(
                    "{root} and {name} work in backend-config and var-file only",
                ));
            }
            Some(_) => {}
        }
        let clean = slash_path::clean(written);
        let mut rest = clean.as_str();
        let mut climb = 0;
        while let Some(lower) = slash_path::below(rest, "..") {
            rest = lower;
            climb += 1;
        }
        // Everything lies at or below the folder itself.
        let rest = if matches!(rest, "" | ".") { "**" } else { rest };
        let glob = GlobBuilder::new(rest).literal_separator(true).build();
        Ok(Self {
            written: written.to_owned(),
            climb,
            glob: glob.map_err(|error| invalid(&error.kind().to_string()))?,
        })
    }
}

/// Patterns that are matched together, so that a path costs about the same however many there are.
#[derive(Default, Serialize)]
pub struct Patterns {
    written: Vec<String>,
    #[serde(skip)]
    groups: Vec<Group>,
}

/// Patterns that start from one folder. No wildcard leads out of it.
struct Group {
    base: PathBuf,
    globs: GlobSet,
    /// Of each glob, in `written`.
    positions: Vec<usize>,
}

impl Patterns {
    pub(super) fn new(folder: &Path, patterns: Vec<Pattern>) -> Result<Self, ProjectFault> {
        let mut written = Vec::new();
        let mut by_climb: BTreeMap<usize, (GlobSetBuilder, Vec<usize>)> = BTreeMap::new();
        for pattern in patterns {
            let (builder, positions) = by_climb
                .entry(pattern.climb)
                .or_insert_with(|| (GlobSetBuilder::new(), Vec::new()));
            builder.add(pattern.glob);
            positions.push(written.len());
            written.push(pattern.written);
        }
        let mut groups = Vec::new();
        for (climb, (builder, positions)) in by_climb {
            let globs = builder.build().map_err(|error| ProjectFault::Pattern {
                pattern: written[positions[0]].clone(),
                reason: error.kind().to_string(),
            })?;
            groups.extend(folder.ancestors().nth(climb).map(|base| Group {
                base: base.to_owned(),
                globs,
                positions,
            }));
        }
        Ok(Self { written, groups })
    }

    /// Whether the absolute `path` lies at or below a match.
    pub fn covers(&self, path: &Path) -> bool {
        !self.covering(path).is_empty()
    }

    /// The positions of the patterns that cover the absolute `path`, in order.
    pub(super) fn covering(&self, path: &Path) -> Vec<usize> {
        let mut covering = Vec::new();
        for group in &self.groups {
            let Ok(below) = path.strip_prefix(&group.base) else {
                continue;
            };
            let below = slash_path::clean(&slash_path::from_native(below));
            for candidate in slash_path::with_parents(&below) {
                let matches = group.globs.matches(candidate).into_iter();
                covering.extend(matches.map(|at| group.positions[at]));
            }
        }
        covering.sort_unstable();
        covering.dedup();
        covering
    }
}
