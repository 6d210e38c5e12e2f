//! Folders that last as long as the run that made them, and that a later run removes if it was killed.
//!
//! Beside each folder `NAME` lies `NAME.lock`, which its run holds. The lock is taken before the
//! folder is made and removed after the folder is gone, so a folder without a held lock has no owner.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use super::disk;
use super::layout::TEMPORARY;
use super::lock::FileLock;
use crate::model::file_error::FileError;
use crate::os;

const ID_LENGTH: usize = 16;
const LOCK_SUFFIX: &str = ".lock";
const SYSTEM_PREFIX: &str = "tfinit-";

/// What a folder in the system's temporary folder is for. It shows in the folder's name.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// It stands in for a cache that cannot be written.
    Cache,
    Bench,
    Demo,
}

impl Purpose {
    const ALL: [Self; 3] = [Self::Cache, Self::Bench, Self::Demo];

    fn name(self) -> &'static str {
        match self {
            Self::Cache => "cache",
            Self::Bench => "bench",
            Self::Demo => "demo",
        }
    }
}

/// A place where runs keep their folders.
pub(super) struct RunFolders {
    pub parent: PathBuf,
    prefix: String,
    /// Other users write to `parent` too, so our folders are private and theirs are left alone.
    is_public: bool,
}

impl RunFolders {
    pub fn in_cache(base: &Path) -> Self {
        Self {
            parent: base.join(TEMPORARY),
            prefix: String::new(),
            is_public: false,
        }
    }

    pub fn in_system(purpose: Purpose) -> Self {
        Self {
            parent: std::env::temp_dir(),
            prefix: format!("{SYSTEM_PREFIX}{}-", purpose.name()),
            is_public: true,
        }
    }

    fn folder(&self, id: &str) -> PathBuf {
        self.parent.join(format!("{}{id}", self.prefix))
    }

    fn lock_file(&self, id: &str) -> PathBuf {
        self.parent
            .join(format!("{}{id}{LOCK_SUFFIX}", self.prefix))
    }

    pub fn create(&self) -> Result<RunFolder, FileError> {
        loop {
            let random = RandomState::new().hash_one(std::process::id());
            let id = format!("{random:0ID_LENGTH$x}");
            let lock_file = self.lock_file(&id);
            let mode = if self.is_public { 0o600 } else { 0o666 };
            let lock = FileLock::create(&lock_file, mode)?.exclusive("", |_| ())?;
            // Another run may have swept the file between its making and its locking.
            if !lock_file.exists() {
                continue;
            }
            let path = self.folder(&id);
            let mode = if self.is_public { 0o700 } else { 0o777 };
            if let Err(error) = disk::create_folder_with_mode(&path, mode) {
                let _ = disk::remove(&lock_file);
                return Err(error);
            }
            return Ok(RunFolder {
                path,
                id,
                lock_file,
                _lock: lock,
            });
        }
    }

    pub fn has_ended(&self, id: &str) -> bool {
        let path = self.lock_file(id);
        match FileLock::open_existing(&path) {
            Some(lock) => lock.try_shared(),
            None => !path.exists(),
        }
    }

    /// Removes the folders of runs that were killed.
    pub fn sweep(&self) {
        for name in names_in(&self.parent) {
            self.remove_if_abandoned(&name);
        }
    }

    fn remove_if_abandoned(&self, name: &str) {
        let Some(id) = self.id_in(name) else {
            return;
        };
        let folder = self.folder(id);
        let lock_file = self.lock_file(id);
        if self.is_public && (is_foreign(&folder) || is_foreign(&lock_file)) {
            return;
        }
        // The lock is held while removing, so a run that has only just made the file notices its loss.
        let lock = FileLock::open_existing(&lock_file);
        let is_abandoned = match &lock {
            Some(lock) => lock.try_shared(),
            None => !lock_file.exists(),
        };
        if is_abandoned {
            remove(&folder, &lock_file);
        }
    }

    /// The run's id, if `name` is that of a run's folder or lock file.
    fn id_in<'a>(&self, name: &'a str) -> Option<&'a str> {
        let rest = name.strip_prefix(&self.prefix)?;
        let id = rest.strip_suffix(LOCK_SUFFIX).unwrap_or(rest);
        let is_id = id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_id.then_some(id)
    }
}

/// Removes what this user's killed runs left in the system's temporary folder, for any purpose.
pub(super) fn sweep_system() {
    let places = Purpose::ALL.map(RunFolders::in_system);
    for name in names_in(&std::env::temp_dir()) {
        for place in &places {
            place.remove_if_abandoned(&name);
        }
    }
}

/// A folder that is removed on drop, or else by a later run.
pub struct RunFolder {
    path: PathBuf,
    pub(super) id: String,
    lock_file: PathBuf,
    _lock: FileLock,
}

impl RunFolder {
    /// Makes a private folder in the system's temporary folder.
    pub fn temporary(purpose: Purpose) -> Result<Self, FileError> {
        sweep_system();
        RunFolders::in_system(purpose).create()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        remove(&self.path, &self.lock_file);
    }
}

/// What cannot be removed now stays for a later sweep.
fn remove(folder: &Path, lock_file: &Path) {
    if disk::remove_with_read_only_folders(folder).is_ok() {
        let _ = disk::remove(lock_file);
    }
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

/// Whether something is at `path` that no run of this user can have made.
fn is_foreign(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| {
        let is_plain = found.is_file() || found.is_dir();
        !is_plain || !os::is_own(&found)
    })
}
