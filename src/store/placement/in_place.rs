//! Changes a module's earlier copy: into a copy of another package, or into a fuller one.
//!
//! Versions differ in few files, and checking one costs far less than writing it and freeing its twin.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::path::Path;

use walkdir::WalkDir;

use super::copier::Copier;
use super::module::write_marker;
use super::tree;
use crate::format::sparse_marker;
use crate::model::file_error::{FileError, IoContext};
use crate::os;
use crate::store::entry_name::parent_of;
use crate::store::package::{Entry, Kind, Package, native_path};
use crate::store::portion::Portion;
use crate::store::{disk, entry_name};

/// A larger file is replaced without a comparison, which would hold all of it in memory.
const LARGEST_COMPARED: u64 = 4 << 20;

/// `folder` must be a real folder, which no manifest names meanwhile. Links in it are removed, never followed.
pub fn update_module(portion: &Portion, folder: &Path) -> Result<(), FileError> {
    let mut kept = HashSet::new();
    let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(found) = walk.next() {
        let found = found
            .map_err(std::io::Error::from)
            .context("read", folder)?;
        let path = found.path();
        let is_folder = found.file_type().is_dir();
        let is_right = |(position, entry): &(usize, &Entry)| match entry.kind {
            Kind::Folder => is_folder,
            Kind::File(_) => found
                .metadata()
                .is_ok_and(|metadata| holds(path, &metadata, &portion.package, *position)),
            Kind::Link(_) => false,
        };
        let wanted = portion.entry(&entry_name::of_path(path, folder));
        if let Some((position, _)) = wanted.filter(is_right) {
            kept.insert(position);
            continue;
        }
        if is_folder {
            walk.skip_current_dir();
        }
        disk::remove(path)?;
    }
    write_marker(portion, folder)?;
    let copier = Copier::open(&portion.package, folder)?;
    let mut missing = portion.entries();
    missing.retain(|(position, _)| !kept.contains(position));
    tree::build(&missing, folder, |position, facts| {
        copier.copy(position, facts)
    })
}

/// Whether `folder` is what `update_module` would make of it.
pub fn is_module_copy(portion: &Portion, folder: &Path) -> bool {
    let is_right = |(position, entry): &(usize, &Entry)| {
        let path = folder.join(entry.path());
        path.symlink_metadata()
            .is_ok_and(|metadata| match &entry.kind {
                Kind::Folder => metadata.is_dir(),
                Kind::File(_) => holds(&path, &metadata, &portion.package, *position),
                Kind::Link(target) => path
                    .read_link()
                    .is_ok_and(|found| found == native_path(target)),
            })
    };
    let is_marked =
        |bytes: &[u8]| fs::read(folder.join(sparse_marker::NAME)).is_ok_and(|found| found == bytes);
    let entries = portion.entries();
    let count = entries.len() + usize::from(portion.marker().is_some());
    // Where case is ignored, a lookup also finds a name that is spelt otherwise.
    let is_spelt_right = |found: &walkdir::DirEntry| {
        let name = entry_name::of_path(found.path(), folder);
        name == sparse_marker::NAME.as_bytes() || portion.entry(&name).is_some()
    };
    let listed: Vec<_> = WalkDir::new(folder).min_depth(1).into_iter().collect();
    entries.iter().all(is_right)
        && portion.marker().is_none_or(is_marked)
        && listed.len() == count
        && listed
            .iter()
            .all(|found| found.as_ref().is_ok_and(is_spelt_right))
}

/// Moves what `folder` lacks over from `fresh`, which is a new copy of `portion`. All that is there stays.
///
/// Each entry arrives whole and the marker changes last, so a run may be killed anywhere.
pub fn add_missing(portion: &Portion, fresh: &Path, folder: &Path) -> Result<(), FileError> {
    // Only real folders are entered, so nothing is written through a link.
    let mut entered: HashSet<&[u8]> = HashSet::from([&b""[..]]);
    for (_, entry) in portion.entries() {
        if !entered.contains(parent_of(&entry.name)) {
            continue;
        }
        let path = folder.join(entry.path());
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => entered.extend([&entry.name[..]]),
            Ok(_) => {}
            Err(error) if disk::is_absent(&error) => {
                disk::rename(&fresh.join(entry.path()), &path)?
            }
            Err(error) => return Err(FileError::new("read", &path, error)),
        }
    }
    let marker = folder.join(sparse_marker::NAME);
    match portion.marker() {
        Some(_) => disk::rename(&fresh.join(sparse_marker::NAME), &marker),
        None => disk::remove(&marker),
    }
}

/// Whether the file at `path` is what a fresh, private copy of the package's file would be.
fn holds(path: &Path, metadata: &Metadata, package: &Package, position: usize) -> bool {
    let Kind::File(facts) = package.entries[position].kind else {
        return false;
    };
    // The umask may have taken bits from the group and from others.
    let has_mode = disk::mode_of(metadata)
        .is_none_or(|mode| mode & !facts.mode == 0 && mode & 0o700 == facts.mode & 0o700);
    let has_bytes = |found: Vec<u8>| package.read_file(position).is_ok_and(|own| own == found);
    metadata.is_file()
        && has_mode
        && os::identity_of(path, metadata).is_some_and(|identity| identity.hard_links == 1)
        && metadata.len() == facts.size
        && facts.size <= LARGEST_COMPARED
        && fs::read(path).is_ok_and(has_bytes)
}
