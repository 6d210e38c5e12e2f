//! Puts stored packages into roots. Nothing placed points back into the cache.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod copier;
mod in_place;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;

pub use self::in_place::update_module;
use super::package::{Entry, FileFacts, Kind, Package, native_path};
use super::{Scratch, disk};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;

/// How a stored module file reaches a root.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub enum Placement {
    /// Its own inode. A module that writes under `path.module` changes only its own copy.
    #[default]
    Copy,
    /// A shared inode. Costs no space, but a write in place shows in every root.
    Hardlink,
}

/// Makes `entries` in `target`. Links come last, so that nothing is written through one.
fn build<'a>(
    mut entries: impl Iterator<Item = &'a Entry> + Clone,
    target: &Path,
    mut place_file: impl FnMut(&Entry, FileFacts) -> Result<(), FileError>,
) -> Result<(), FileError> {
    for entry in entries.clone() {
        match &entry.kind {
            Kind::Folder => disk::create_folder(&target.join(entry.path()))?,
            Kind::File(facts) => place_file(entry, *facts)?,
            Kind::Link(_) => {}
        }
    }
    entries.try_for_each(|entry| match &entry.kind {
        Kind::Link(link) => disk::symlink(&native_path(link), &target.join(entry.path())),
        _ => Ok(()),
    })
}

pub fn place_module(
    package: &Package,
    target: &Path,
    mut placement: Placement,
) -> Result<(), FileError> {
    disk::create_folders(target)?;
    let folders = copier::Folders::open(&package.files, target)?;

    build(package.entries.iter(), target, |entry, facts| {
        if placement == Placement::Hardlink && folders.hard_link(&entry.path()).is_ok() {
            return Ok(());
        }
        placement = Placement::Copy;
        folders.copy(&entry.path(), facts)
    })
}

/// Places providers: reflinked, else hard-linked, else copied once per filesystem.
#[derive(Default)]
pub struct ProviderPlacer {
    lacks_reflinks: AtomicBool,
    /// Copies made in this run, which later roots on the same filesystem link to.
    copies: Mutex<HashMap<Digest, Vec<PathBuf>>>,
}

impl ProviderPlacer {
    /// Builds the package in `staged`, then has `install` rename it to `target`.
    pub fn place(
        &self,
        package: &Package,
        staged: Scratch,
        target: &Path,
        install: impl FnOnce(Scratch) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        if self.share(package, &package.files, staged.path()).is_ok() {
            return install(staged);
        }
        // Held while copying, so that other roots wait for this copy and make none of their own.
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = copies.entry(package.id).or_default();
        if earlier
            .iter()
            .rev()
            .any(|copy| self.share(package, copy, staged.path()).is_ok())
        {
            return install(staged);
        }
        disk::remove(staged.path())?;
        place_module(package, staged.path(), Placement::Copy)?;
        package
            .regular_files()
            .try_for_each(|(name, facts)| facts.seal(&staged.path().join(&*name)))?;
        install(staged)?;
        earlier.push(target.to_owned());
        Ok(())
    }

    fn share(&self, package: &Package, source: &Path, target: &Path) -> Result<(), FileError> {
        disk::remove(target)?;
        disk::create_folders(target)?;
        build(package.entries.iter(), target, |entry, facts| {
            let (from, to) = (source.join(entry.path()), target.join(entry.path()));
            if !self.lacks_reflinks.load(Ordering::Relaxed)
                && reflink_copy::reflink(&from, &to).is_ok()
            {
                return facts.seal(&to);
            }
            self.lacks_reflinks.store(true, Ordering::Relaxed);
            disk::change("link", &to, || fs::hard_link(&from, &to))
        })
    }
}
