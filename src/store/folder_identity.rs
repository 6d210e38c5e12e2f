//! Tells a folder from a later one of the same name.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

/// Times count from the epoch.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FolderIdentity {
    /// It outlasts any edit, but no copy. An inode's number would not do, as the next folder often gets it again.
    created: Option<Duration>,
    /// It outlasts a copy that keeps times, but no edit that adds or renames a file at the top.
    modified: Option<Duration>,
}

impl FolderIdentity {
    /// `None` for anything that is no real folder.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.symlink_metadata().ok().filter(Metadata::is_dir)?;
        let since_epoch = |time: std::io::Result<SystemTime>| {
            let since = time.ok()?.duration_since(SystemTime::UNIX_EPOCH).ok();
            // Some filesystems report the epoch for a time that they do not keep.
            since.filter(|since| !since.is_zero())
        };
        Some(Self {
            created: since_epoch(metadata.created()),
            modified: since_epoch(metadata.modified()),
        })
    }

    /// Whether `path` is this folder, or a faithful copy of it.
    pub fn is_at(self, path: &Path) -> bool {
        Self::of(path).is_some_and(|now| self.is(now))
    }

    fn is(self, now: Self) -> bool {
        // `tar` keeps whole seconds only.
        let in_seconds = self
            .modified
            .map(|time| Duration::from_secs(time.as_secs()));
        (now.created.is_some() && now.created == self.created)
            || (now.modified.is_some() && [self.modified, in_seconds].contains(&now.modified))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity(created: Option<u64>, modified: u64) -> FolderIdentity {
        FolderIdentity {
            created: created.map(Duration::from_millis),
            modified: Some(Duration::from_millis(modified)),
        }
    }

    #[test]
    fn an_edit_or_a_copy_keeps_a_folder_and_a_new_one_does_not() {
        let placed = identity(Some(5100), 5200);
        assert!(placed.is(identity(Some(5100), 9000)));
        assert!(placed.is(identity(Some(9000), 5200)));
        assert!(placed.is(identity(Some(9000), 5000)));
        assert!(!placed.is(identity(Some(5300), 5400)));
        assert!(!identity(None, 5200).is(identity(None, 5400)));
    }
}
