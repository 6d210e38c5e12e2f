//! An unpacked package in the store, named by the digest of its index.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::observation::hash_file;
use super::{Bucket, Cache, disk, read_and_mark_used};
use crate::format::record::{self, Format};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;

pub(super) const INDEX: &str = "index";
pub(super) const FILES: &str = "files";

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

/// How far a stored package is trusted.
#[derive(Clone, Copy, PartialEq)]
pub enum Scrutiny {
    /// Only files whose seal is broken are hashed again.
    Seals,
    Content,
}

impl FileFacts {
    /// A modification time between 2001 and 2018 that follows from the content. Any write moves it to the
    /// present, and it survives hard links and `tar`, which inodes and change times do not.
    pub fn seal_time(&self) -> SystemTime {
        let [a, b, c, d, ..] = self.digest.0;
        SystemTime::UNIX_EPOCH
            + Duration::from_secs(
                1_000_000_000 + u64::from(u32::from_le_bytes([a, b, c, d]) >> 4) * 2,
            )
    }

    pub fn is_sealed(&self, metadata: &Metadata) -> bool {
        metadata.is_file()
            && metadata.len() == self.size
            && metadata
                .modified()
                .is_ok_and(|time| time == self.seal_time())
            && disk::mode_of(metadata).is_none_or(|mode| mode == self.mode)
    }

    /// Only for a file that is known to have this content.
    pub(super) fn seal(&self, path: &Path) -> Result<(), FileError> {
        disk::set_mode(path, self.mode)?;
        disk::set_modified(path, self.seal_time())
    }

    fn holds_at(&self, path: &Path, scrutiny: Scrutiny) -> bool {
        let Ok(metadata) = fs::symlink_metadata(path) else {
            return false;
        };
        let is_sealed = self.is_sealed(&metadata);
        if is_sealed && scrutiny == Scrutiny::Seals {
            return true;
        }
        let holds = metadata.is_file()
            && metadata.len() == self.size
            && hash_file(path).is_ok_and(|digest| digest == self.digest);
        // Where the seal cannot be renewed the file is hashed each time, but it must at least have its mode.
        holds
            && (is_sealed
                || self.seal(path).is_ok()
                || disk::mode_of(&metadata).is_none_or(|mode| mode & 0o100 == self.mode & 0o100))
    }
}

impl Entry {
    pub fn path(&self) -> Cow<'_, Path> {
        native_path(&self.name)
    }
}

pub fn native_path(bytes: &[u8]) -> Cow<'_, Path> {
    #[cfg(unix)]
    return Cow::Borrowed(Path::new(
        <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes),
    ));
    #[cfg(not(unix))]
    return Cow::Owned(PathBuf::from(String::from_utf8_lossy(bytes).into_owned()));
}

impl Package {
    /// `None` if the package is missing or damaged.
    pub fn load(cache: &Cache, id: Digest, scrutiny: Scrutiny) -> Option<Self> {
        cache.bases().find_map(|base| {
            let folder = Bucket::Packages.entry(base, id);
            Self::from_index(&folder, id, &read_and_mark_used(&folder.join(INDEX))?)
                .filter(|package| package.is_whole(scrutiny))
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

    pub(super) fn is_whole(&self, scrutiny: Scrutiny) -> bool {
        self.entries.iter().all(|entry| {
            let path = self.files.join(entry.path());
            match &entry.kind {
                Kind::Folder => fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir()),
                Kind::File(facts) => facts.holds_at(&path, scrutiny),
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
        self.entries
            .binary_search_by(|entry| entry.name.as_slice().cmp(name))
            .ok()
            .map(|index| &self.entries[index].kind)
    }

    pub fn file(&self, name: &str) -> Option<FileFacts> {
        if let Kind::File(facts) = self.entry(name.as_bytes())? {
            Some(*facts)
        } else {
            None
        }
    }
}
