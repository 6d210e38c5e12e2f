//! Puts a module's package into a new folder.

use std::path::Path;

use serde::Serialize;

use super::copier::Copier;
use super::tree;
use crate::format::sparse_marker;
use crate::model::file_error::FileError;
use crate::store::disk;
use crate::store::portion::Portion;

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
    portion: &Portion,
    target: &Path,
    mut placement: Placement,
) -> Result<(), FileError> {
    disk::create_folders(target)?;
    write_marker(portion, target)?;
    let copier = Copier::open(&portion.package, target)?;
    tree::build(&portion.entries(), target, |position, facts| {
        if placement == Placement::Hardlink && copier.hard_link(position).is_ok() {
            return Ok(());
        }
        placement = Placement::Copy;
        copier.copy(position, facts)
    })
}

pub(super) fn write_marker(portion: &Portion, folder: &Path) -> Result<(), FileError> {
    match portion.marker() {
        Some(bytes) => disk::write(&folder.join(sparse_marker::NAME), bytes, 0o666),
        None => Ok(()),
    }
}
