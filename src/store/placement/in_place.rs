//! Turns a module's earlier copy into a copy of another package.
//!
//! Versions differ in few files, and checking one costs far less than writing it and freeing its twin.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::Path;

use walkdir::WalkDir;

use super::{build, copier};
use crate::model::digest::Digest;
use crate::model::file_error::{FileError, IoContext};
use crate::store::disk;
use crate::store::package::{FileFacts, Kind, Package};

/// A larger file is not worth holding in memory to find out.
const LARGEST_COMPARED: u64 = 4 << 20;

/// `folder` must be a real folder, which no manifest names meanwhile. Links in it are removed, never followed.
pub fn update_module(package: &Package, folder: &Path) -> Result<(), FileError> {
    let (mut kept, mut walk) = (
        HashSet::new(),
        WalkDir::new(folder).min_depth(1).into_iter(),
    );
    while let Some(found) = walk.next() {
        let found = found
            .map_err(std::io::Error::from)
            .context("read", folder)?;
        let (path, is_folder) = (found.path(), found.file_type().is_dir());
        let parts: Vec<_> = path
            .strip_prefix(folder)
            .unwrap_or(path)
            .iter()
            .map(|part| part.as_encoded_bytes())
            .collect();
        let name = parts.join(&b'/');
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
    build(missing, folder, |entry, facts| {
        folders.copy(&entry.path(), facts)
    })
}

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
