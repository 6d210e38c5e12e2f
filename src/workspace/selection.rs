//! Which roots a command is about: its folders, and the flags that narrow them.

use globset::{GlobBuilder, GlobMatcher};

use super::project_file::ProjectFile;
use crate::model::slash_path;

#[derive(Clone, Default)]
pub struct Selection {
    /// Cleaned. Empty means the current folder.
    pub folders: Vec<String>,
    pub is_recursive: bool,
    pub exclusions: Vec<Exclusion>,
    pub changed_since: Option<String>,
    pub shard: Option<Shard>,
    pub project_file: ProjectFile,
    /// A search also takes folders that have a lock file and no configuration, as Terragrunt units do.
    pub takes_lone_lock_files: bool,
}

impl Selection {
    /// Whether it is one folder as it stands, which is all that the engines take.
    pub fn is_one_folder(&self) -> bool {
        !self.is_recursive && self.folders.len() <= 1
    }

    /// Whether one root's being in depends on the others, or on its modules.
    pub fn needs_whole_picture(&self) -> bool {
        self.changed_since.is_some() || self.shard.is_some()
    }

    pub(super) fn excludes(&self, name: &str, below: &str) -> bool {
        let mut exclusions = self.exclusions.iter();
        exclusions.any(|exclusion| exclusion.covers(name, below))
    }

    /// Deals sorted roots out in turn, so that shards differ by one root at most and every runner agrees.
    pub(super) fn share<T>(&self, sorted: Vec<T>) -> Vec<T> {
        match self.shard {
            Some(Shard { index, count }) => {
                sorted.into_iter().skip(index - 1).step_by(count).collect()
            }
            None => sorted,
        }
    }
}

#[derive(Clone)]
pub struct Exclusion(GlobMatcher);

impl Exclusion {
    /// `*` stays within one folder's name, and `**` crosses folders.
    pub fn parse(pattern: &str) -> Result<Self, globset::Error> {
        let glob = GlobBuilder::new(&slash_path::clean(pattern))
            .literal_separator(true)
            .build()?;
        Ok(Self(glob.compile_matcher()))
    }

    pub(super) fn pattern(&self) -> &str {
        self.0.glob().glob()
    }

    /// `name` is relative to the current folder, and `below` to the folder that was searched. Either may match.
    pub(super) fn covers(&self, name: &str, below: &str) -> bool {
        let is_at_or_below_match =
            |path| slash_path::with_parents(path).any(|path| self.0.is_match(path));
        is_at_or_below_match(name) || (!below.is_empty() && is_at_or_below_match(below))
    }
}

#[derive(Clone, Copy)]
pub struct Shard {
    /// From 1 to `count`.
    index: usize,
    count: usize,
}

impl Shard {
    /// `I/N`.
    pub fn parse(text: &str) -> Option<Self> {
        let (index, count) = text.split_once('/')?;
        let shard = Self {
            index: index.parse().ok()?,
            count: count.parse().ok()?,
        };
        (1..=shard.count).contains(&shard.index).then_some(shard)
    }
}
