//! A package that its lock entry does not admit, and what that means.

use std::fmt;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::package_hash::PackageHash;
use crate::model::provider::Platform;

/// A signed release has a `zh:` for each of a dozen platforms.
const MOST_SHOWN: usize = 4;

#[derive(Clone, Debug, thiserror::Error)]
pub struct Mismatch {
    /// The package's `h1:`, and its `zh:` if it is a zip.
    pub found: Vec<PackageHash>,
    pub locked: Vec<PackageHash>,
    pub reason: Reason,
}

#[derive(Clone, Debug)]
pub enum Reason {
    /// Every locked hash is that of another platform's package.
    PlatformNotLocked(Platform),
    /// The entry has the signed hashes of the release, and they are no longer its hashes.
    Changed,
    /// The entry has only `h1:` hashes that could tell, and one of them fits no package that could be had.
    Unexplained,
    /// The package is an OCI layer, and the entry has no `zh:`.
    NoZipHash,
    /// The package is this folder of the engine's plugin cache.
    InPluginCache(String),
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.reason {
            Reason::PlatformNotLocked(platform) => write!(
                f,
                "The lock file has checksums of other platforms only, and none for {platform}."
            ),
            Reason::Changed => write!(
                f,
                "The package has changed since the lock file recorded its checksums."
            ),
            Reason::Unexplained => write!(
                f,
                "The package seems to have changed: the lock file records a checksum that is neither its own nor that of any other package that could be fetched."
            ),
            Reason::NoZipHash => write!(
                f,
                "A package from an OCI mirror is checked by its zh: checksum, and the lock file has none."
            ),
            Reason::InPluginCache(folder) => write!(
                f,
                "The plugin cache's {folder} matches none of the checksums that the lock file records."
            ),
        }?;
        for hash in &self.found {
            write!(f, "\nfound:  {hash}")?;
        }
        let (h1, zh): (Vec<_>, Vec<_>) = self.locked.iter().partition(|hash| hash.is_h1());
        for hashes in [h1, zh] {
            for hash in hashes.iter().take(MOST_SHOWN) {
                write!(f, "\nlocked: {hash}")?;
            }
            if hashes.len() > MOST_SHOWN {
                write!(f, " and {} more", hashes.len() - MOST_SHOWN)?;
            }
        }
        Ok(())
    }
}

impl Diagnose for Mismatch {
    /// `providers lock` accepts any package, so it is named only where the entry is known to be about others.
    fn diagnostic(&self) -> Diagnostic {
        let error = Diagnostic::error("Provider does not match the lock file", self);
        match &self.reason {
            Reason::PlatformNotLocked(platform) => error.hint(format!(
                "add it with `tfinit providers lock -platform={platform}`, and commit the lock file"
            )),
            Reason::Changed | Reason::Unexplained => error.hint(
                "do not trust the package; ask whoever publishes or mirrors it why it differs, \
                 and check the lock file's history",
            ),
            Reason::NoZipHash => error.hint(
                "lock the provider from a source that you trust, which adds its zh:, \
                 and check that the lock file gains no h1: for a platform that it had",
            ),
            Reason::InPluginCache(_) => error.hint(
                "remove that folder, so that the package comes from its source and is checked again",
            ),
        }
    }
}
