//! Turns a module's earlier copy into a copy of another package.
//!
//! Versions differ in few files, and checking one costs far less than writing it and freeing its twin.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::Path;

use walkdir::WalkDir;

use super::{copier, tree};
use crate::model::digest::Digest;
use crate::model::file_error::{FileError, IoContext};
use crate::store::package::{Entry, FileFacts, Kind, Package, native_path};
use crate::store::{disk, entry_name};

/// A larger file is replaced without a comparison, which would hold all of it in memory.
const LARGEST_COMPARED: u64 = 4 << 20;

/// `folder` must be a real folder, which no manifest names meanwhile. Links in it are removed, never followed.
pub fn update_module(package: &Package, folder: &Path) -> Result<(), FileError> {
    let mut kept = HashSet::new();
    let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(found) = walk.next() {
        let found = found
            .map_err(std::io::Error::from)
            .context("read", folder)?;
        let path = found.path();
        let is_folder = found.file_type().is_dir();
        let name = entry_name::of_path(path, folder);
        let is_right = match package.entry(&name) {
            Some(Kind::Folder) => is_folder,
            Some(Kind::File(facts)) => found
                .metadata()
                .is_ok_and(|metadata| holds(path, &metadata, *facts)),
            _ => false,
        };
        if is_right {
            kept.insert(name);
            continue;
        }
        if is_folder {
            walk.skip_current_dir();
        }
        disk::remove(path)?;
    }
    let folders = copier::Folders::open(&package.files, folder)?;
    let missing = package
        .entries
        .iter()
        .filter(|entry| !kept.contains(&entry.name));
    tree::build(missing, folder, |entry, facts| {
        folders.copy(&entry.path(), facts)
    })
}

/// Whether `update_module` would find nothing to change.
pub fn is_module_copy(package: &Package, folder: &Path) -> bool {
    let is_right = |entry: &Entry| {
        let path = folder.join(entry.path());
        path.symlink_metadata()
            .is_ok_and(|metadata| match &entry.kind {
                Kind::Folder => metadata.is_dir(),
                Kind::File(facts) => holds(&path, &metadata, *facts),
                Kind::Link(target) => path
                    .read_link()
                    .is_ok_and(|found| found == native_path(target)),
            })
    };
    let found = || WalkDir::new(folder).min_depth(1).into_iter().count();
    package.entries.iter().all(is_right) && found() == package.entries.len()
}

/// Whether the file at `path` is what a fresh, private copy would be.
fn holds(path: &Path, metadata: &Metadata, facts: FileFacts) -> bool {
    // The umask may have taken bits from the group and from others.
    let has_mode = disk::mode_of(metadata)
        .is_some_and(|mode| mode & !facts.mode == 0 && mode & 0o700 == facts.mode & 0o700);
    metadata.is_file()
        && has_mode
        && is_unshared(metadata)
        && metadata.len() == facts.size
        && facts.size <= LARGEST_COMPARED
        && fs::read(path).is_ok_and(|bytes| Digest::of(&bytes) == facts.digest)
}

#[cfg(unix)]
fn is_unshared(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) == 1
}

#[cfg(not(unix))]
fn is_unshared(_: &Metadata) -> bool {
    false
}
