//! An unpacked package in the store, named by the digest of its index.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::cache::{Cache, read_and_mark_used};
use super::disk;
pub use super::entry_name::native_path;
use super::layout::{Bucket, FILES, INDEX};
use crate::format::record::{self, Format};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;

#[derive(Debug)]
pub struct Package {
    pub id: Digest,
    pub files: PathBuf,
    /// Sorted by path, so a folder precedes what it holds.
    pub entries: Vec<Entry>,
}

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

/// How a stored package is checked before it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verification {
    /// Only files whose seal is broken are hashed again.
    Seals,
    /// Every file is hashed again.
    Content,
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

    /// Whether the file at `path` is this one. If only its seal is broken, the seal is renewed.
    fn holds_at(&self, path: &Path, verification: Verification) -> bool {
        let Ok(metadata) = fs::symlink_metadata(path) else {
            return false;
        };
        let is_sealed = self.is_sealed(&metadata);
        if is_sealed && verification == Verification::Seals {
            return true;
        }
        let has_content = metadata.is_file()
            && metadata.len() == self.size
            && disk::hash_file(path).is_ok_and(|digest| digest == self.digest);
        if !has_content {
            return false;
        }
        if is_sealed || self.seal(path).is_ok() {
            return true;
        }
        // In a read-only cache the file is hashed each time, and a program must still be executable.
        disk::mode_of(&metadata).is_none_or(|mode| mode & 0o100 == self.mode & 0o100)
    }
}

impl Entry {
    pub fn path(&self) -> Cow<'_, Path> {
        native_path(&self.name)
    }
}

/// The id is the digest of the entries, so it alone tells packages apart.
impl PartialEq for Package {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Package {}

impl Hash for Package {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Package {
    /// Returns `None` if the package is missing or damaged.
    pub fn load(cache: &Cache, id: Digest, verification: Verification) -> Option<Self> {
        cache.bases().find_map(|base| {
            let folder = Bucket::Packages.entry(base, id);
            let index = read_and_mark_used(&folder.join(INDEX))?;
            let package = Self::from_index(&folder, id, &index)?;
            package.is_whole(verification).then_some(package)
        })
    }

    pub(super) fn from_index(folder: &Path, id: Digest, index: &[u8]) -> Option<Self> {
        let entries: Vec<Entry> = record::decode(Format::PACKAGE, index)?;
        (Digest::of_value(&entries) == id).then(|| Self {
            id,
            files: folder.join(FILES),
            entries,
        })
    }

    pub(super) fn is_whole(&self, verification: Verification) -> bool {
        self.entries.iter().all(|entry| {
            let path = self.files.join(entry.path());
            match &entry.kind {
                Kind::Folder => fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir()),
                Kind::File(facts) => facts.holds_at(&path, verification),
                Kind::Link(target) => {
                    fs::read_link(path).is_ok_and(|found| found == native_path(target))
                }
            }
        })
    }

    pub fn regular_files(&self) -> impl Iterator<Item = (Cow<'_, str>, FileFacts)> {
        self.entries.iter().filter_map(|entry| match entry.kind {
            Kind::File(facts) => Some((String::from_utf8_lossy(&entry.name), facts)),
            _ => None,
        })
    }

    /// The sorted names in each folder. The top is `.`.
    pub fn listings(&self) -> BTreeMap<String, Vec<String>> {
        let mut listings = BTreeMap::from([(".".to_owned(), Vec::new())]);
        for entry in &self.entries {
            let path = String::from_utf8_lossy(&entry.name);
            let (parent, name) = path.rsplit_once('/').unwrap_or((".", &path));
            listings
                .entry(parent.to_owned())
                .or_default()
                .push(name.to_owned());
            if matches!(entry.kind, Kind::Folder) {
                listings.entry(path.into_owned()).or_default();
            }
        }
        listings
    }

    pub fn empty_files(&self) -> usize {
        self.entries
            .iter()
            .filter(|entry| matches!(entry.kind, Kind::File(FileFacts { size: 0, .. })))
            .count()
    }

    pub fn entry(&self, name: &[u8]) -> Option<&Kind> {
        let found = self
            .entries
            .binary_search_by(|entry| entry.name.as_slice().cmp(name));
        Some(&self.entries[found.ok()?].kind)
    }

    pub fn file(&self, name: &str) -> Option<FileFacts> {
        match self.entry(name.as_bytes())? {
            Kind::File(facts) => Some(*facts),
            Kind::Folder | Kind::Link(_) => None,
        }
    }
}
