//! Puts a provider's package into a root, sharing its bytes wherever the filesystem allows.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::module::{Placement, place_module};
use super::tree;
use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::model::sync::lock;
use crate::store::disk;
use crate::store::package::{Kind, Package};
use crate::store::portion::Portion;
use crate::store::scratch::Scratch;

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
        package: &Arc<Package>,
        staged: Scratch,
        target: &Path,
        install: impl FnOnce(Scratch) -> Result<(), FileError>,
    ) -> Result<(), FileError> {
        if let Some(folder) = package.loose_folder()
            && self.share(package, folder, staged.path()).is_ok()
        {
            return install(staged);
        }
        // The lock is held while copying, so that other roots wait for this copy and make none of their own.
        let mut copies = lock(&self.copies);
        let earlier = copies.entry(package.id).or_default();
        if earlier
            .iter()
            .rev()
            .any(|copy| self.share(package, copy, staged.path()).is_ok())
        {
            return install(staged);
        }
        disk::remove(staged.path())?;
        place_module(
            &Portion::whole(package.clone()),
            staged.path(),
            Placement::Copy,
        )?;
        for entry in package.entries.iter() {
            if let Kind::File(facts) = entry.kind {
                facts.seal(&staged.path().join(entry.path()))?;
            }
        }
        install(staged)?;
        earlier.push(target.to_owned());
        Ok(())
    }

    /// Builds the package in `target` from reflinks or hard links to its copy in `source`.
    fn share(&self, package: &Package, source: &Path, target: &Path) -> Result<(), FileError> {
        disk::remove(target)?;
        disk::create_folders(target)?;
        let entries: Vec<_> = package.entries.iter().enumerate().collect();
        tree::build(&entries, target, |position, facts| {
            let entry = &package.entries[position];
            let from = source.join(entry.path());
            let to = target.join(entry.path());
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
