//! What many roots read, and one of them reads for all.

use std::collections::HashMap;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::folder::FolderListing;
use crate::model::engine::Dialect;
use crate::model::file_error::FileError;
use crate::model::limits;
use crate::model::sync::lock;
use crate::os::RealPath;
use crate::store::disk;
use crate::store::location::Location;

type Streamed = Result<Arc<[u8]>, FileError>;

/// A folder, and the endings of the files that count in it.
type FolderKey = (PathBuf, &'static [&'static str]);

/// A listing here may be out of date. Each root checks what it has used before it acts on it.
#[derive(Default)]
pub struct SharedReads {
    folders: Mutex<HashMap<FolderKey, Arc<FolderListing>>>,
    streams: Mutex<HashMap<PathBuf, Streamed>>,
    retries: AtomicU64,
}

impl SharedReads {
    /// A number above 0 that no other call gives.
    pub fn next_retry(&self) -> u64 {
        self.retries.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(super) fn folder(&self, path: &Path, dialect: &Dialect) -> Arc<FolderListing> {
        let known = lock(&self.folders)
            .get(&(path.to_owned(), dialect.config_extensions))
            .cloned();
        known.unwrap_or_else(|| self.folder_afresh(path, dialect))
    }

    pub(super) fn folder_afresh(&self, path: &Path, dialect: &Dialect) -> Arc<FolderListing> {
        let listing = Arc::new(FolderListing::read(
            &Location::Disk(path.to_owned()),
            dialect,
        ));
        lock(&self.folders).insert(
            (path.to_owned(), dialect.config_extensions),
            listing.clone(),
        );
        listing
    }

    /// A pipe gives its bytes once, so the lock is held while it is read.
    pub(super) fn stream(&self, path: &Path) -> Result<Arc<[u8]>, FileError> {
        let name = path.real_path().unwrap_or_else(|_| path.to_owned());
        let mut streams = lock(&self.streams);
        streams
            .entry(name)
            .or_insert_with(|| disk::read_stream(path, limits::CONFIG_FILE).map(Arc::from))
            .clone()
    }
}
