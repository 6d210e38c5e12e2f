//! A run's folder for secrets. It lies outside the cache, and only the user can read it.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use tempfile::TempDir;

use crate::model::file_error::{FileError, IoContext};
use crate::os;

const PREFIX: &str = "tfinit-private-";
/// The run holds this file locked, so a free one marks the folder of a dead run.
const LOCK: &str = "lock";
/// A folder is without its lock only for a moment, unless its run was killed in that moment.
const LONGEST_WITHOUT_LOCK: Duration = Duration::from_secs(60);

/// It is made on first use, so a run without secrets needs no temporary folder.
pub(super) struct PrivateFolder {
    path: PathBuf,
    lock: OnceLock<Result<File, FileError>>,
}

impl Default for PrivateFolder {
    fn default() -> Self {
        let id = RandomState::new().hash_one(std::process::id());
        let path = std::env::temp_dir().join(format!("{PREFIX}{id:016x}"));
        Self {
            // Children run in other folders, where a relative TMPDIR would lead elsewhere.
            path: std::path::absolute(&path).unwrap_or(path),
            lock: OnceLock::new(),
        }
    }
}

impl PrivateFolder {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn subfolder(&self) -> Result<TempDir, FileError> {
        let create = || self.create().context("create", &self.path);
        self.lock
            .get_or_init(create)
            .as_ref()
            .map_err(Clone::clone)?;
        tempfile::tempdir_in(&self.path).context("create a folder in", &self.path)
    }

    fn create(&self) -> io::Result<File> {
        os::create_folder(&self.path, 0o700)?;
        // The file gets its name only once it is locked, or another run could sweep the folder.
        let unnamed = self.path.join("new-lock");
        let lock = File::create(&unnamed)?;
        // Where files cannot be locked, a sweep cannot lock this one either, and leaves it alone.
        let _ = lock.try_lock();
        os::rename(&unnamed, &self.path.join(LOCK))?;
        Ok(lock)
    }

    pub fn remove(&self) {
        if self.lock.get().is_some() {
            let _ = fs::remove_dir_all(&self.path);
        }
    }
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        self.remove();
    }
}

/// Removes the folders of runs that were killed together with their guardian.
pub fn sweep_private_folders() {
    let Ok(entries) = std::env::temp_dir().read_dir() else {
        return;
    };
    for entry in entries.flatten() {
        let name = entry.file_name();
        let is_private = name.as_encoded_bytes().starts_with(PREFIX.as_bytes());
        if is_private && is_abandoned(&entry) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_abandoned(entry: &fs::DirEntry) -> bool {
    let Ok(folder) = entry.metadata() else {
        return false;
    };
    if !os::is_own(&folder) || !folder.is_dir() {
        return false;
    }
    match File::options().write(true).open(entry.path().join(LOCK)) {
        Ok(lock) => lock.try_lock().is_ok(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let age = folder.modified().ok().and_then(|time| time.elapsed().ok());
            age.is_some_and(|age| age > LONGEST_WITHOUT_LOCK)
        }
        Err(_) => false,
    }
}
