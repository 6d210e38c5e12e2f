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

/// In a packed package's folder, the bytes of its files.
pub const PACK: &str = "pack";

/// A folder of the cache whose entries are each named by a digest.
#[derive(Clone, Copy, PartialEq)]
pub enum Bucket {
    Actions,
    Packages,
    /// Releases that know no packs never look here, so they can share the cache.
    Packs,
    Locks,
}

impl Bucket {
    pub(super) const ALL: [Self; 4] = [Self::Actions, Self::Packages, Self::Packs, Self::Locks];

    pub(super) fn holds_packages(self) -> bool {
        matches!(self, Self::Packages | Self::Packs)
    }

    pub(super) fn folder(self, base: &Path) -> PathBuf {
        base.join(match self {
            Self::Actions => "actions",
            Self::Packages => "packages",
            Self::Packs => "packs",
            Self::Locks => "locks",
        })
    }

    pub(super) fn entry(self, base: &Path, key: Digest) -> PathBuf {
        self.folder(base).join(key.to_string())
    }
}
