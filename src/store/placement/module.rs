//! Puts a module's package into a new folder.

use std::path::Path;

use serde::Serialize;

use super::{copier, tree};
use crate::model::file_error::FileError;
use crate::store::disk;
use crate::store::package::Package;

/// How a stored module file reaches a root.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub enum Placement {
    /// Its own inode. A module that writes under `path.module` changes only its own copy.
    #[default]
    Copy,
    /// A shared inode. Costs no space, but a write in place shows in every root.
    Hardlink,
}

/// Once a hard link is refused, as it is between filesystems, the remaining files are copied.
pub fn place_module(
    package: &Package,
    target: &Path,
    mut placement: Placement,
) -> Result<(), FileError> {
    disk::create_folders(target)?;
    let folders = copier::Folders::open(&package.files, target)?;

    tree::build(package.entries.iter(), target, |entry, facts| {
        if placement == Placement::Hardlink && folders.hard_link(&entry.path()).is_ok() {
            return Ok(());
        }
        placement = Placement::Copy;
        folders.copy(&entry.path(), facts)
    })
}
