//! A path that is read either from the disk, or from a package that has not been placed yet.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::disk;
use super::lookup::Destination;
use super::observation::{self, Listed, Names, Seen, Stat};
use super::package::{Kind, Package, native_path};
use crate::model::digest::Digest;
use crate::model::file_error::{FileError, IoContext};
use crate::model::limits::Limit;
use crate::model::{file_name, slash_path};

#[derive(Clone)]
pub enum Location {
    Disk(PathBuf),
    Stored(StoredPath),
}

#[derive(Clone)]
pub struct StoredPath {
    pub package: Arc<Package>,
    /// Clean, and empty for the package's top.
    pub name: String,
    /// Where the package is to be placed. A link that leaves it starts from there.
    pub top: PathBuf,
}

/// What is read, once a package's links have been followed.
enum Target<'a> {
    Disk(PathBuf),
    Folder(&'a Package, Vec<u8>),
    File(&'a Package, usize),
    Missing,
}

/// A file's digest, and the times that vouch for it if there are any.
pub type Fingerprint = (Option<Stat>, Digest);

/// Packages are named by content, so equal locations hold the same, wherever each is to be placed.
impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Disk(one), Self::Disk(other)) => one == other,
            (Self::Stored(one), Self::Stored(other)) => {
                one.package == other.package && one.name == other.name
            }
            _ => false,
        }
    }
}

impl Location {
    /// `rest` must be clean.
    pub fn join(&self, rest: &str) -> Self {
        match self {
            _ if matches!(rest, "" | ".") => self.clone(),
            Self::Disk(path) => Self::Disk(path.join(file_name::to_path(rest))),
            Self::Stored(stored) => Self::Stored(StoredPath {
                name: slash_path::join(&stored.name, rest),
                ..stored.clone()
            }),
        }
    }

    /// Where it lies, or will lie.
    pub fn path(&self) -> PathBuf {
        match self {
            Self::Disk(path) => path.clone(),
            Self::Stored(stored) => stored.top.join(file_name::to_path(&stored.name)),
        }
    }

    pub fn is_folder(&self) -> bool {
        match self.target() {
            Target::Disk(path) => path.is_dir(),
            Target::Folder(..) => true,
            Target::File(..) | Target::Missing => false,
        }
    }

    /// `None` for anything that is no link.
    pub fn link_target(&self) -> Option<PathBuf> {
        let Self::Stored(stored) = self else {
            return self.path().read_link().ok();
        };
        let (parent, name) = stored.name.rsplit_once('/').unwrap_or(("", &stored.name));
        let Destination::Folder(folder) = stored.package.follow(&file_name::to_bytes(parent))
        else {
            return None;
        };
        let position = stored.package.child(&folder, &file_name::to_bytes(name))?;
        match &stored.package.entries[position].kind {
            Kind::Link(target) => Some(native_path(target).into_owned()),
            Kind::Folder | Kind::File(_) => None,
        }
    }

    pub fn list(&self, names: Names) -> Result<Listed, FileError> {
        let (package, folder) = match self.target() {
            Target::Disk(path) => return observation::list(&path, names),
            Target::Folder(package, folder) => (package, folder),
            Target::File(..) | Target::Missing => {
                return Ok(Listed {
                    names: None,
                    seen: Seen::NoFolder,
                });
            }
        };
        let mut found = Vec::new();
        for (position, name) in package.children(&folder) {
            let name = file_name::to_text(native_path(name).as_os_str());
            if names.admits(&name, || {
                matches!(package.entries[position].kind, Kind::Folder)
            }) {
                found.push(name);
            }
        }
        found.sort();
        Ok(Listed {
            seen: Seen::Listing(None, names, Digest::of_value(&found)),
            names: Some(found),
        })
    }

    /// `None` if there is no such file.
    pub fn read(&self, limit: Limit) -> Result<Option<(Vec<u8>, Fingerprint)>, FileError> {
        let now = SystemTime::now();
        let (bytes, stat) = match self.target() {
            Target::Disk(path) => match disk::read(&path, limit)? {
                Some((bytes, metadata)) => (bytes, Stat::settled(&path, &metadata, now)),
                None => return Ok(None),
            },
            Target::File(package, position) => {
                let path = self.path();
                if let Kind::File(facts) = package.entries[position].kind {
                    limit.check(facts.size, path.display())?;
                }
                let bytes = package.read_file(position);
                (bytes.context("read the stored copy of", &path)?, None)
            }
            Target::Folder(..) => {
                let cause = io::Error::other("it is not a regular file");
                return Err(FileError::new("read", &self.path(), cause));
            }
            Target::Missing => return Ok(None),
        };
        let digest = Digest::of(&bytes);
        Ok(Some((bytes, (stat, digest))))
    }

    /// Like `read`, but a package's index spares the reading.
    pub fn fingerprint(&self, limit: Limit) -> Result<Option<Fingerprint>, FileError> {
        if let Target::File(package, position) = self.target()
            && let Kind::File(facts) = package.entries[position].kind
        {
            return Ok(Some((None, facts.digest)));
        }
        Ok(self.read(limit)?.map(|(_, fingerprint)| fingerprint))
    }

    fn target(&self) -> Target<'_> {
        let Self::Stored(StoredPath { package, name, top }) = self else {
            return Target::Disk(self.path());
        };
        match package.follow(&file_name::to_bytes(name)) {
            Destination::Folder(folder) => Target::Folder(package, folder),
            Destination::File(position) => Target::File(package, position),
            Destination::Nowhere => Target::Missing,
            // The top does not exist yet, so the system could not climb out of it.
            Destination::Outside(path) => {
                let clean = slash_path::clean(&slash_path::from_native(&top.join(path)));
                Target::Disk(file_name::to_path(&clean).into_owned())
            }
        }
    }
}
