//! A temporary path that cleans up after itself.

use std::path::{Path, PathBuf};

use super::disk;
use crate::model::file_error::FileError;

/// Whatever is at this path is removed on drop, unless it has been renamed into place.
pub struct Scratch {
    path: PathBuf,
    is_renamed: bool,
}

impl Scratch {
    pub fn at(path: PathBuf) -> Self {
        Self {
            path,
            is_renamed: false,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn rename_to(mut self, target: &Path) -> Result<(), FileError> {
        disk::rename(&self.path, target)?;
        self.is_renamed = true;
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if !self.is_renamed {
            let _ = disk::remove(&self.path);
        }
    }
}
