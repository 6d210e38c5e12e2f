//! One folder, file or link of a package, and the seal that shows a stored file to be unchanged.

use std::borrow::Cow;
use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::disk;
use super::entry_name::native_path;
use crate::model::digest::Digest;
use crate::model::file_error::FileError;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// With forward slashes. Names in git and in archives need not be UTF-8.
    pub name: Vec<u8>,
    pub kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Kind {
    Folder,
    File(FileFacts),
    Link(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileFacts {
    pub size: u64,
    pub mode: u32,
    pub digest: Digest,
}

impl Entry {
    pub fn path(&self) -> Cow<'_, Path> {
        native_path(&self.name)
    }
}

impl FileFacts {
    /// A modification time between 2001 and 2018 that follows from the content. Any write moves it to the
    /// present, and it survives hard links and `tar`, which inodes and change times do not.
    pub fn seal_time(&self) -> SystemTime {
        let [a, b, c, d, ..] = self.digest.0;
        // The seconds are even, because some filesystems store no finer times.
        let offset = u64::from(u32::from_le_bytes([a, b, c, d]) >> 4) * 2;
        SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + offset)
    }

    pub fn is_sealed(&self, metadata: &Metadata) -> bool {
        metadata.is_file()
            && metadata.len() == self.size
            && metadata
                .modified()
                .is_ok_and(|time| time == self.seal_time())
            && disk::mode_of(metadata).is_none_or(|mode| mode == self.mode)
    }

    /// The file must be known to have this content, because a sealed file is not hashed again.
    pub(super) fn seal(&self, path: &Path) -> Result<(), FileError> {
        disk::set_mode(path, self.mode)?;
        disk::set_modified(path, self.seal_time())
    }
}

/// Entries for a test: `a/` is a folder, `a>b` a link, and anything else a file.
#[cfg(test)]
pub(super) fn listed(listing: &str) -> Vec<Entry> {
    let entry = |text: &str| {
        let (name, kind) = match (text.strip_suffix('/'), text.split_once('>')) {
            (Some(name), _) => (name, Kind::Folder),
            (_, Some((name, target))) => (name, Kind::Link(target.into())),
            _ => {
                let facts = FileFacts {
                    size: 1,
                    mode: 0o644,
                    digest: Digest::of(b""),
                };
                (text, Kind::File(facts))
            }
        };
        let name = name.into();
        Entry { name, kind }
    };
    listing.split_whitespace().map(entry).collect()
}
