//! The steps that change a module's folder.

use std::path::Path;

use crate::model::file_error::FileError;
use crate::plan::modules::FolderContent;
use crate::store::placement::{self, Placement};
use crate::store::portion::Portion;
use crate::store::{Cache, Scratch, disk};

/// Versions differ in few files, so a private copy that is there already is brought in line file by file.
pub(super) fn is_updated_in_place(folder: &Path, placement: Placement) -> bool {
    placement == Placement::Copy
        && folder
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_dir())
}

pub(super) fn is_in_place(content: FolderContent<'_>, folder: &Path, placement: Placement) -> bool {
    match content {
        FolderContent::Copy(portion) => {
            is_updated_in_place(folder, placement) && placement::is_module_copy(portion, folder)
        }
        FolderContent::Link(target) => folder.read_link().is_ok_and(|linked| linked == target),
    }
}

pub(super) fn place(
    cache: &Cache,
    content: FolderContent<'_>,
    staged: Option<Scratch>,
    folder: &Path,
    placement: Placement,
) -> Result<(), FileError> {
    match (staged, content) {
        (None, FolderContent::Copy(portion)) if is_updated_in_place(folder, placement) => {
            placement::update_module(portion, folder)
        }
        (Some(staged), _) => {
            let _earlier = set_aside(cache, folder)?;
            staged.rename_to(folder)
        }
        // Another run has removed the folder since copies were staged.
        (None, FolderContent::Copy(portion)) => {
            set_aside(cache, folder)?;
            placement::place_module(portion, folder, placement)
        }
        (None, FolderContent::Link(target)) => {
            set_aside(cache, folder)?;
            disk::create_folders(folder.parent().unwrap_or(folder))?;
            disk::link_folder(target, folder)
        }
    }
}

/// The manifest goes on naming the folder, so its files are written under a hidden name and then moved in.
pub(super) fn fill(
    cache: &Cache,
    portion: &Portion,
    folder: &Path,
    placement: Placement,
) -> Result<(), FileError> {
    let fresh = cache.staging(folder.parent().unwrap_or(folder))?;
    placement::place_module(portion, fresh.path(), placement)?;
    placement::add_missing(portion, fresh.path(), folder)?;
    disk::remove(fresh.path())
}

/// Frees the name in one go. What it named is removed when the result is dropped.
pub(super) fn set_aside(cache: &Cache, path: &Path) -> Result<Option<Scratch>, FileError> {
    if path.symlink_metadata().is_err() {
        return Ok(None);
    }
    let aside = cache.staging(path.parent().unwrap_or(path))?;
    disk::rename(path, aside.path())?;
    Ok(Some(aside))
}
