//! Which roots a command is about: its folders, and the flags that narrow them.

use globset::{GlobBuilder, GlobMatcher};

use crate::model::slash_path;

#[derive(Clone, Default)]
pub struct Selection {
    /// Cleaned. Empty means the current folder.
    pub folders: Vec<String>,
    pub is_recursive: bool,
    pub exclusions: Vec<Exclusion>,
    pub changed_since: Option<String>,
    pub shard: Option<Shard>,
}

impl Selection {
    /// Whether one root's being in depends on the others, or on its modules.
    pub fn needs_whole_picture(&self) -> bool {
        self.changed_since.is_some() || self.shard.is_some()
    }

    /// `name` is relative to the current folder, and `below` to the folder that was searched. Either may match.
    pub fn excludes(&self, name: &str, below: &str) -> bool {
        let matches = |path: &str| {
            let mut with_parents = path
                .match_indices('/')
                .map(|(at, _)| &path[..at])
                .chain([path]);
            with_parents.any(|path| {
                self.exclusions
                    .iter()
                    .any(|exclusion| exclusion.0.is_match(path))
            })
        };
        !self.exclusions.is_empty() && (matches(name) || (!below.is_empty() && matches(below)))
    }
}

#[derive(Clone)]
pub struct Exclusion(GlobMatcher);

impl Exclusion {
    /// `*` stays within one folder's name, and `**` crosses folders.
    pub fn parse(pattern: &str) -> Result<Self, String> {
        let glob = GlobBuilder::new(&slash_path::clean(pattern))
            .literal_separator(true)
            .build();
        glob.map(|glob| Self(glob.compile_matcher()))
            .map_err(|error| error.kind().to_string())
    }
}

#[derive(Clone, Copy)]
pub struct Shard {
    /// From 1.
    index: usize,
    count: usize,
}

impl Shard {
    pub fn parse(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let valid = numbers.filter(|(index, count)| (1..=*count).contains(index));
        valid
            .map(|(index, count)| Self { index, count })
            .ok_or_else(|| "it must be I/N, with I from 1 to N".to_owned())
    }

    /// Deals sorted roots out in turn, so that shards differ by one root at most and every runner agrees.
    pub fn take<T>(self, sorted: Vec<T>) -> Vec<T> {
        sorted
            .into_iter()
            .skip(self.index - 1)
            .step_by(self.count)
            .collect()
    }
}
