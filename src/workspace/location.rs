//! Where a run is: its real current folder, and the git checkout around a path.

use std::path::{Path, PathBuf};

use crate::os::RealPath;

/// With links resolved. It is empty if the folder is gone, and the roots may still have absolute names then.
pub fn current_folder() -> PathBuf {
    Path::new(".").real_path().unwrap_or_default()
}

/// The nearest folder with a `.git`, at or above `path`.
pub fn checkout_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}
