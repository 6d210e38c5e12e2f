//! Takes a package's entries from a folder on the disk, or from another package.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::builder::PackageBuilder;
use super::disk;
use super::entry_name::{self, native_path, prefix_of};
use super::error::PackageError;
use super::package::{FileFacts, Kind, Package};
use crate::model::file_error::{FileError, IoContext};
use crate::model::{file_name, slash_path};

/// What to do with a link in a folder that is copied.
#[derive(Clone, Copy, PartialEq)]
pub enum Links {
    Keep,
    Follow,
}

impl PackageBuilder {
    /// Copies in a folder from elsewhere.
    pub fn add_tree(&mut self, folder: &Path, links: Links) -> Result<(), PackageError> {
        for found in walk(folder, links) {
            let Found {
                name,
                path,
                metadata,
            } = found?;
            if metadata.is_dir() {
                self.add_folder(&name)?;
            } else if metadata.is_symlink() {
                self.add_link(&name, &link_target(&path)?)?;
            } else if metadata.is_file() {
                self.check_declared_size(metadata.len())?;
                let mode = disk::mode_of(&metadata).unwrap_or(0o755);
                let mut file = File::open(&path).context("read", &path)?;
                self.add_file(&name, mode, &mut file)?;
            }
        }
        Ok(())
    }

    /// Copies in all that a stored package has below `folder`, which is empty for its top.
    pub fn add_package(&mut self, package: &Package, folder: &[u8]) -> Result<(), PackageError> {
        let prefix = prefix_of(folder);
        for position in package.in_order_of_arrival() {
            if let Some(name) = package.entries[position].name.strip_prefix(&prefix[..]) {
                self.add_stored(name, package, position)?;
            }
        }
        Ok(())
    }

    /// Copies in the entry at `position` of a stored package, under `name`.
    pub fn add_stored(
        &mut self,
        name: &[u8],
        package: &Package,
        position: usize,
    ) -> Result<(), PackageError> {
        match &package.entries[position].kind {
            Kind::Folder => self.add_folder(name),
            Kind::Link(target) => self.add_link(name, target),
            Kind::File(facts) => {
                let file = package.open_file(position);
                let mut file = file.context("read the stored copy of", &native_path(name))?;
                self.add_file(name, facts.mode, &mut file).map(drop)
            }
        }
    }

    /// Takes in the checkout in `work_tree()`, less the folders and files named `bookkeeping`.
    pub fn adopt(&mut self, bookkeeping: &str) -> Result<(), PackageError> {
        let mut unwanted = Vec::new();
        for found in walk(&self.work_tree()?, Links::Keep) {
            let Found {
                name,
                path,
                metadata,
            } = found?;
            let mut parts = name.split(|&byte| byte == b'/');
            if parts.any(|part| part == bookkeeping.as_bytes()) {
                if path.ends_with(bookkeeping) {
                    unwanted.push(path);
                }
                continue;
            }
            self.check_declared_size(metadata.len())?;
            let kind = if metadata.is_dir() {
                Kind::Folder
            } else if metadata.is_symlink() {
                let target = link_target(&path)?;
                // `publish` makes every link.
                unwanted.push(path);
                Kind::Link(target)
            } else {
                // A checkout's modes depend on the umask, and a package's identity must not.
                let is_executable = disk::mode_of(&metadata).is_some_and(|mode| mode & 0o100 != 0);
                Kind::File(FileFacts {
                    size: metadata.len(),
                    mode: if is_executable { 0o755 } else { 0o644 },
                    digest: disk::hash_file(&path)?,
                })
            };
            self.add_in_place(name, kind, metadata.len())?;
        }
        for path in unwanted {
            disk::remove(&path)?;
        }
        self.order_as_checkout();
        Ok(())
    }
}

fn link_target(path: &Path) -> Result<Vec<u8>, FileError> {
    let target = fs::read_link(path).context("read", path)?;
    Ok(file_name::to_bytes(&slash_path::from_native(&target)).into_owned())
}

/// Something below a folder that is copied or adopted.
struct Found {
    name: Vec<u8>,
    path: PathBuf,
    metadata: fs::Metadata,
}

/// It is sorted, because the order of namesakes is part of a package's identity.
fn walk(folder: &Path, links: Links) -> impl Iterator<Item = Result<Found, FileError>> {
    let describe = move |entry: walkdir::Result<walkdir::DirEntry>| -> io::Result<Found> {
        let entry = entry?;
        Ok(Found {
            name: entry_name::of_path(entry.path(), folder),
            metadata: entry.metadata()?,
            path: entry.into_path(),
        })
    };
    WalkDir::new(folder)
        .min_depth(1)
        .follow_links(links == Links::Follow)
        .sort_by_file_name()
        .into_iter()
        .map(move |entry| describe(entry).context("read", folder))
}
