//! Locks between processes. The system frees them when their holder dies, so none is ever stale.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::disk;
use crate::model::file_error::{FileError, IoContext};

/// Called with what a process is about to wait for, so that the user can be told.
pub type Waiting = fn(&str);

/// An opened lock file. Whatever lock has been taken on it is released on drop.
pub struct FileLock {
    file: File,
    path: PathBuf,
}

impl FileLock {
    pub(super) fn open(path: &Path) -> Result<Self, FileError> {
        Ok(Self {
            file: disk::open_lock_file(path)?,
            path: path.to_owned(),
        })
    }

    /// Fails if anything is at `path` already, a link included.
    pub(super) fn create(path: &Path, mode: u32) -> Result<Self, FileError> {
        Ok(Self {
            file: disk::create_file(path, mode)?,
            path: path.to_owned(),
        })
    }

    /// On Unix this may be a folder, which is how a root is locked without putting a file in it.
    pub fn open_existing(path: &Path) -> Option<Self> {
        Some(Self {
            file: File::open(path).ok()?,
            path: path.to_owned(),
        })
    }

    /// Returns false if another holds the lock, and an error if the filesystem cannot lock this file.
    pub fn try_exclusive(&self) -> io::Result<bool> {
        match self.file.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Like `try_exclusive`, for callers that cannot do without locks.
    pub(super) fn try_acquire(&self) -> Result<bool, FileError> {
        self.try_exclusive()
            .map_err(|error| self.unsupported(error))
    }

    pub(super) fn try_shared(&self) -> bool {
        self.file.try_lock_shared().is_ok()
    }

    pub fn exclusive(self, subject: &str, waiting: Waiting) -> Result<Self, FileError> {
        if !self.try_acquire()? {
            waiting(subject);
            self.file.lock().context("lock", &self.path)?;
        }
        Ok(self)
    }

    pub(super) fn shared(self, subject: &str, waiting: Waiting) -> Result<Self, FileError> {
        if !self.try_shared() {
            waiting(subject);
            self.file
                .lock_shared()
                .map_err(|error| self.unsupported(error))?;
        }
        Ok(self)
    }

    fn unsupported(&self, cause: io::Error) -> FileError {
        FileError::LocksUnsupported {
            path: self.path.clone(),
            cause: cause.into(),
        }
    }
}

impl Drop for FileLock {
    /// Closing is not enough: a child that is being started shares the descriptor for a moment.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
