//! The step that fills a provider's folder.

use std::io::{self, ErrorKind};
use std::path::Path;

use walkdir::WalkDir;

use super::modules::set_aside;
use crate::model::file_error::{FileError, IoContext};
use crate::os::RealPath;
use crate::plan::providers::ProviderContent;
use crate::store::package::Package;
use crate::store::placement::ProviderPlacer;
use crate::store::{Cache, Scratch, disk};

pub(super) fn is_in_place(content: &ProviderContent, folder: &Path) -> bool {
    match content {
        ProviderContent::Stored(package) => is_sealed_copy(folder, package),
        ProviderContent::Linked(mirrored) => is_same_folder(mirrored, folder),
    }
}

fn is_sealed_copy(folder: &Path, package: &Package) -> bool {
    let with_top = WalkDir::new(folder)
        .follow_root_links(false)
        .into_iter()
        .count();
    with_top == package.entries.len() + 1
        && package.regular_files().all(|(name, facts)| {
            folder
                .join(&*name)
                .symlink_metadata()
                .is_ok_and(|metadata| facts.is_sealed(&metadata))
        })
}

fn is_same_folder(one: &Path, other: &Path) -> bool {
    one.real_path()
        .is_ok_and(|real| other.real_path().is_ok_and(|other| other == real))
}

/// The folder is replaced whole, never written into: a running provider keeps its file, and a stray one is gone.
pub(super) fn place(
    cache: &Cache,
    placer: &ProviderPlacer,
    content: &ProviderContent,
    folder: &Path,
) -> Result<(), FileError> {
    let version_folder = folder.parent().unwrap_or(folder);
    let install = |staged: Scratch| {
        let _earlier = set_aside(cache, folder)?;
        staged.rename_to(folder)
    };
    disk::create_folders(version_folder)?;
    let staged = cache.staging(version_folder)?;
    match content {
        ProviderContent::Stored(package) => placer.place(package, staged, folder, install),
        // A mirror inside the data folder is already where it would be linked to.
        ProviderContent::Linked(mirrored) if is_same_folder(mirrored, folder) => Ok(()),
        ProviderContent::Linked(mirrored) => {
            link_or_copy(mirrored, staged.path())?;
            install(staged)
        }
    }
}

/// Without the right to make links, the engines copy. They would not follow a junction.
fn link_or_copy(mirrored: &Path, target: &Path) -> Result<(), FileError> {
    match disk::symlink(mirrored, target) {
        Err(FileError::Io { cause, .. }) if cause.kind() == ErrorKind::Unsupported => {}
        outcome => return outcome,
    }
    for entry in WalkDir::new(mirrored).follow_links(true) {
        let entry = entry.map_err(io::Error::from).context("read", mirrored)?;
        let from = entry.path();
        let to = target.join(from.strip_prefix(mirrored).unwrap_or(from));
        match entry.file_type().is_dir() {
            true => disk::create_folder(&to)?,
            false => disk::copy(from, &to)?,
        }
    }
    Ok(())
}
