//! Copies by path, with a reflink where the system has them.

use std::path::Path;
use std::time::SystemTime;

use crate::model::file_error::FileError;
use crate::store::disk;
use crate::store::package::FileFacts;

pub struct Folders<'a> {
    source: &'a Path,
    target: &'a Path,
}

impl<'a> Folders<'a> {
    pub fn open(source: &'a Path, target: &'a Path) -> Result<Self, FileError> {
        Ok(Self { source, target })
    }

    pub fn hard_link(&self, name: &Path) -> std::io::Result<()> {
        std::fs::hard_link(self.source.join(name), self.target.join(name))
    }

    pub fn copy(&self, name: &Path, _: FileFacts) -> Result<(), FileError> {
        let to = self.target.join(name);
        disk::change("copy a stored file to", &to, || {
            reflink_copy::reflink_or_copy(self.source.join(name), &to)
        })?;
        disk::set_modified(&to, SystemTime::now())
    }
}
