//! The names in the cache folder. Every release that uses this layout must agree on them.

use std::path::{Path, PathBuf};

use crate::model::digest::Digest;

/// The one folder that tfinit makes in the cache. Its number is the layout's version.
pub const BASE: &str = "tfinit-v1";
/// Holds a folder and a lock file for each run.
pub const TEMPORARY: &str = "tmp";
/// Every run locks this file shared, and whatever removes entries locks it exclusively.
pub const IN_USE: &str = "in-use.lock";
/// Locked while something waits to have the cache alone, to hold new runs back.
pub const GATE: &str = "gate.lock";
/// In a package's folder, the list of its entries.
pub const INDEX: &str = "index";
/// In a package's folder, the unpacked package.
pub const FILES: &str = "files";

/// A folder of the cache whose entries are each named by a digest.
#[derive(Clone, Copy, PartialEq)]
pub enum Bucket {
    Actions,
    Packages,
    Locks,
}

impl Bucket {
    pub(super) const ALL: [Self; 3] = [Self::Actions, Self::Packages, Self::Locks];

    pub(super) fn folder(self, base: &Path) -> PathBuf {
        base.join(match self {
            Self::Actions => "actions",
            Self::Packages => "packages",
            Self::Locks => "locks",
        })
    }

    pub(super) fn entry(self, base: &Path, key: Digest) -> PathBuf {
        self.folder(base).join(key.to_string())
    }
}
