//! What was seen at a path, in a form that can later be checked with one `stat`.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::disk::{self, hash_file};
use super::package::FileFacts;
use crate::config::file_names;
use crate::model::digest::Digest;
use crate::model::file_error::{FileError, IoContext};
use crate::model::file_name;
use crate::os::{self, FileStatus, Look, OpenFolder};

/// Size, times and inode.
#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Stat {
    size: u64,
    modified: (i64, i64),
    changed: (i64, i64),
    inode: u64,
}

impl From<FileStatus> for Stat {
    fn from(status: FileStatus) -> Self {
        Self {
            size: status.size,
            modified: status.modified,
            changed: status.changed,
            inode: status.inode,
        }
    }
}

impl Stat {
    pub fn of(path: &Path, metadata: &Metadata) -> Self {
        os::status_of(path, metadata).into()
    }

    /// `None` for a file so new that it could change again within one tick of its clock, and keep these times.
    /// `seen_at` must be from before the content was read.
    pub fn settled(path: &Path, metadata: &Metadata, seen_at: SystemTime) -> Option<Self> {
        let stat = Self::of(path, metadata);
        let (seconds, nanoseconds) = stat.changed;
        // Times without a fraction come from a filesystem that counts in whole seconds, or in twos.
        let tick = if nanoseconds == 0 {
            Duration::from_secs(2)
        } else {
            Duration::from_millis(20)
        };
        let changed = SystemTime::UNIX_EPOCH.checked_add(Duration::new(
            u64::try_from(seconds).ok()?,
            u32::try_from(nanoseconds).ok()?,
        ))?;
        seen_at
            .duration_since(changed)
            .is_ok_and(|age| age > tick)
            .then_some(stat)
    }
}

/// Which names of a folder matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Names {
    /// Files that an engine reads by itself.
    Configuration,
    All,
}

impl Names {
    pub(super) fn admits(self, name: &str, is_folder: impl FnOnce() -> bool) -> bool {
        self == Self::All || (file_names::may_be_read(name) && !is_folder())
    }
}

/// Without a `Stat`, the path is compared by content. Stamps hold a variant's position, so new ones go last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Seen {
    Absent,
    Folder,
    File(Option<Stat>, Digest),
    Listing(Option<Stat>, Names, Digest),
    /// A file from the store. Other roots' hard links move its change time, so its seal is checked instead.
    Sealed(FileFacts),
    /// Nothing, or something that is no folder.
    NoFolder,
    Executable,
    NullDevice,
    /// As `File`, with a salt in the digest.
    Salted(Option<Stat>, Salt, Digest),
    /// A folder in which nothing has been added, removed or replaced, even by something equal.
    Untouched(Stat),
}

pub type Salt = [u8; 16];

fn salted(digest: Digest, salt: Salt) -> Digest {
    Digest::of_value(&(salt, digest))
}

/// What a look at a path was about. Looks with different aspects do not replace each other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    Content,
    IsFolder,
    Names(Names),
    Mode,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    /// Absolute, or relative to the root or folder that the observation belongs to.
    pub path: String,
    pub seen: Seen,
}

impl Observation {
    pub fn new(path: &str, seen: Seen) -> Self {
        Self {
            path: path.to_owned(),
            seen,
        }
    }
}

#[derive(PartialEq)]
pub enum Recheck {
    Same,
    /// The same content under new times, which are worth recording.
    Touched(Seen),
    Changed,
}

/// The folder that observations are relative to.
pub struct Base<'a> {
    path: &'a Path,
    folder: Option<OpenFolder>,
}

impl<'a> Base<'a> {
    pub fn open(path: &'a Path) -> Self {
        let folder = OpenFolder::open(path);
        Self { path, folder }
    }

    /// The common case, in one call and without allocating. False means only that a closer look is needed.
    fn is_plainly(&self, seen: &Seen, dir: &str, name: &str) -> bool {
        let mut buffer = [0; 256];
        let parts = if dir.is_empty() {
            [name, "", ""]
        } else {
            [dir, "/", name]
        };
        let length = parts.iter().try_fold(0, |at, part| {
            buffer
                .get_mut(at..at + part.len())
                .map(|room| room.copy_from_slice(part.as_bytes()))
                .map(|()| at + part.len())
        });
        let (Some(folder), Some(length)) = (&self.folder, length) else {
            return false;
        };
        match (seen, folder.look(&buffer[..length])) {
            (Seen::Absent | Seen::NoFolder, Look::Missing) => true,
            (
                Seen::File(Some(stat), _)
                | Seen::Listing(Some(stat), ..)
                | Seen::Salted(Some(stat), ..)
                | Seen::Untouched(stat),
                Look::Found { status, .. },
            ) => *stat == status.into(),
            (Seen::Sealed(facts), Look::Found { status, mode }) => {
                let (seconds, nanoseconds) = status.modified;
                let modified = SystemTime::UNIX_EPOCH
                    .checked_add(Duration::new(seconds as u64, nanoseconds as u32));
                (status.size, mode & 0o170_777, modified)
                    == (facts.size, 0o100_000 | facts.mode, Some(facts.seal_time()))
            }
            _ => false,
        }
    }
}

impl Seen {
    pub fn aspect(&self) -> Aspect {
        match self {
            Self::Absent
            | Self::File(..)
            | Self::Salted(..)
            | Self::Sealed(_)
            | Self::Untouched(_)
            | Self::NullDevice => Aspect::Content,
            Self::Folder | Self::NoFolder => Aspect::IsFolder,
            Self::Listing(_, names, _) => Aspect::Names(*names),
            Self::Executable => Aspect::Mode,
        }
    }

    /// Looks again at `name` in `dir`, which may be empty.
    pub fn recheck(&self, base: &Base<'_>, dir: &str, name: &str) -> Recheck {
        if dir.is_ascii() && name.is_ascii() && base.is_plainly(self, dir, name) {
            return Recheck::Same;
        }
        let now = SystemTime::now();
        let path = &base
            .path
            .join(file_name::to_path(dir))
            .join(file_name::to_path(name));
        // On Windows it has no metadata.
        if *self == Self::NullDevice && os::is_null_device(path) {
            return Recheck::Same;
        }
        let metadata = match fs::metadata(path) {
            Ok(metadata) => metadata,
            Err(error) if *self == Self::Absent && disk::is_absent(&error) => return Recheck::Same,
            Err(_) if *self == Self::NoFolder => return Recheck::Same,
            Err(_) => return Recheck::Changed,
        };
        let by_content = |same: bool, seen: Self| match same {
            false => Recheck::Changed,
            true if seen == *self => Recheck::Same,
            true => Recheck::Touched(seen),
        };
        match *self {
            Self::Folder if metadata.is_dir() => Recheck::Same,
            Self::NoFolder if !metadata.is_dir() => Recheck::Same,
            Self::Executable if disk::mode_of(&metadata).is_none_or(|mode| mode & 0o100 != 0) => {
                Recheck::Same
            }
            Self::Sealed(facts) if facts.is_sealed(&metadata) => Recheck::Same,
            Self::File(Some(stat), _)
            | Self::Listing(Some(stat), ..)
            | Self::Salted(Some(stat), ..)
            | Self::Untouched(stat)
                if stat == Stat::of(path, &metadata) =>
            {
                Recheck::Same
            }
            Self::File(_, digest) if metadata.is_file() => by_content(
                hash_file(path).is_ok_and(|found| found == digest),
                Self::File(Stat::settled(path, &metadata, now), digest),
            ),
            Self::Salted(_, salt, digest) if metadata.is_file() => by_content(
                hash_file(path).is_ok_and(|found| salted(found, salt) == digest),
                Self::Salted(Stat::settled(path, &metadata, now), salt, digest),
            ),
            Self::Listing(_, names, digest) => {
                let same =
                    read_names(path, names).is_ok_and(|found| Digest::of_value(&found) == digest);
                by_content(
                    same,
                    Self::Listing(Stat::settled(path, &metadata, now), names, digest),
                )
            }
            _ => Recheck::Changed,
        }
    }

    /// For storing. A file of values may hold little but a password, which a plain digest would let anyone look up.
    pub fn with_salt(self, salt: Salt) -> Self {
        match self {
            Self::File(stat, digest) => Self::Salted(stat, salt, salted(digest, salt)),
            other => other,
        }
    }

    /// For a copy of what was seen, which has the content but not the times.
    pub fn by_content(&self) -> Self {
        match *self {
            Self::File(_, digest) => Self::File(None, digest),
            Self::Listing(_, names, digest) => Self::Listing(None, names, digest),
            ref other => other.clone(),
        }
    }
}

pub struct Listed {
    /// Sorted. `None` for anything that is no folder.
    pub names: Option<Vec<String>>,
    pub seen: Seen,
}

pub fn list(path: &Path, names: Names) -> Result<Listed, FileError> {
    let now = SystemTime::now();
    let metadata = match fs::metadata(path) {
        Err(error) if disk::is_absent(&error) => None,
        found => Some(found.context("read", path)?),
    };
    let Some(metadata) = metadata.filter(Metadata::is_dir) else {
        return Ok(Listed {
            names: None,
            seen: Seen::NoFolder,
        });
    };
    let found = read_names(path, names)?;
    let seen = Seen::Listing(
        Stat::settled(path, &metadata, now),
        names,
        Digest::of_value(&found),
    );
    Ok(Listed {
        names: Some(found),
        seen,
    })
}

fn read_names(path: &Path, names: Names) -> Result<Vec<String>, FileError> {
    let mut found = Vec::new();
    for entry in fs::read_dir(path).context("read", path)? {
        let entry = entry.context("read", path)?;
        let name = file_name::to_text(&entry.file_name());
        if names.admits(&name, || entry.file_type().is_ok_and(|kind| kind.is_dir())) {
            found.push(name);
        }
    }
    found.sort();
    Ok(found)
}
