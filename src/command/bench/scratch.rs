//! The temporary folder that holds everything a benchmark writes.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use crate::sample::files::AtPath;

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        let mut builder = tempfile::Builder::new();
        // The copy of a user's repository may hold state and variable files.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder
            .prefix("tfinit-bench-")
            .tempdir()
            .map(Scratch)
            .at(&std::env::temp_dir())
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

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = remove_tree(self.path()) {
            super::progress(format_args!("warning: cannot remove {error}"));
        }
    }
}

/// Leaves an empty folder at `path`.
pub fn make_empty(path: &Path) -> io::Result<()> {
    remove_tree(path)?;
    fs::create_dir_all(path).at(path)
}

fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        // A package may bring read-only folders.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            for folder in WalkDir::new(path)
                .into_iter()
                .flatten()
                .filter(|entry| entry.file_type().is_dir())
            {
                let mut permissions = folder.metadata().at(folder.path())?.permissions();
                #[allow(
                    clippy::permissions_set_readonly_false,
                    reason = "the scratch folder above is private"
                )]
                permissions.set_readonly(false);
                fs::set_permissions(folder.path(), permissions).at(folder.path())?;
            }
            fs::remove_dir_all(path).at(path)
        }
        result => result.at(path),
    }
}
