//! Why a folder is among the chosen roots.

use std::path::PathBuf;

use serde::Serialize;

use crate::plan::Root;

pub struct ListedRoot {
    pub root: Root,
    /// Empty unless they were asked for.
    pub reasons: Vec<RootReason>,
    /// Under `-changed-since`, the first change that was found to reach it.
    pub change: Option<ReachingChange>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RootReason {
    Backend,
    LockFile,
    /// Nothing calls it, and it is not below a folder named `modules`.
    NotCalled,
}

#[derive(Clone)]
pub struct ReachingChange {
    /// Absolute.
    pub path: PathBuf,
    pub route: Route,
}

/// How a change reaches a root.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// It lies in the root, or in something that the root reads.
    Read,
    ProjectFile,
    /// The project file's `[changes] all`.
    All,
    /// What the root reads cannot be told, so any change counts.
    InDoubt,
    /// The root reads the path, which lies in a checkout that git could not compare.
    NotCompared,
}
