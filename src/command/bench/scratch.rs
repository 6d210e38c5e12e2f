//! The temporary folder that holds everything a benchmark writes.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::sample::files::AtPath;
use crate::store::{Purpose, RunFolder, disk};

/// It is private, because the copy of a user's repository may hold state and variable files.
pub struct Scratch(RunFolder);

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        let folder = RunFolder::temporary(Purpose::Bench).map_err(io::Error::other)?;
        Ok(Scratch(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// The pristine repository, of which every checkout is a copy.
    pub fn template(&self) -> PathBuf {
        self.path().join("template")
    }

    /// All runners work at this one path, so that even absolute paths in their results are equal.
    pub fn checkout(&self) -> PathBuf {
        self.path().join("checkout")
    }

    /// tfinit's cache or a peer's plugin cache, whichever is running.
    pub fn cache(&self) -> PathBuf {
        self.path().join("cache")
    }

    pub fn trace(&self) -> PathBuf {
        self.path().join("trace.json")
    }
}

/// Leaves an empty folder at `path`.
pub fn make_empty(path: &Path) -> io::Result<()> {
    disk::remove_with_read_only_folders(path).map_err(io::Error::other)?;
    fs::create_dir_all(path).at(path)
}
