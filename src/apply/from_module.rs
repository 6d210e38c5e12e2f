//! `-from-module`: fills an empty root with a copy of a module.

use std::fs::File;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::root_lock;
use crate::model::file_error::{FileError, IoContext};
use crate::plan::Root;
use crate::plan::from_module::ModuleCopy;
use crate::query::Context;
use crate::store::disk;

/// Every file must be new, so what has appeared in the root since it was found empty is never overwritten.
pub async fn copy(cx: &Context, root: &Root, module: &ModuleCopy) -> Result<(), FileError> {
    let _lock = root_lock::take(cx, root).await?;
    let is_wanted = |entry: &DirEntry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path() != root.path
    };
    for entry in WalkDir::new(&module.folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(is_wanted)
    {
        let entry = entry
            .map_err(std::io::Error::from)
            .context("read", &module.folder)?;
        let name = entry
            .path()
            .strip_prefix(&module.folder)
            .unwrap_or(entry.path());
        copy_entry(&entry, &root.path.join(name))?;
    }
    Ok(())
}

fn copy_entry(entry: &DirEntry, target: &Path) -> Result<(), FileError> {
    let path = entry.path();
    if entry.file_type().is_dir() {
        disk::create_folder(target)?;
    } else if entry.file_type().is_symlink() {
        disk::symlink(&path.read_link().context("read", path)?, target)?;
    } else if entry.file_type().is_file() {
        let mut file = File::open(path).context("read", path)?;
        let mode = disk::mode_of(&file.metadata().context("read", path)?).unwrap_or(0o666);
        std::io::copy(&mut file, &mut disk::create_file(target, mode)?).context("write", target)?;
    }
    Ok(())
}
