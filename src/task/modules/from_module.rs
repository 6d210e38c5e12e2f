//! `-from-module`: fills an empty folder with a copy of a module.

use std::fs::File;
use std::path::Path;

use walkdir::WalkDir;

use super::{select, subdir};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleConstraints;
use crate::model::{redact, slash_path};
use crate::store::disk;
use crate::store::observation::{self, Names};
use crate::task::Context;
use crate::task::event::Change;
use crate::task::root::Root;

/// Gives the folder that the copy's local sources start from. Terraform's oddity: for a path, that is the original.
pub async fn copy(cx: &Context, root: &Root, source: &str) -> Result<String> {
    let names = observation::list(&root.path, Names::All)?
        .0
        .unwrap_or_default();
    if let Some(name) = names.iter().find(|name| *name != ".terraform") {
        let error = Diagnostic::error(
            "The folder is not empty",
            format!("-from-module needs an empty folder, and this one holds {name}."),
        );
        return Err(error.hint("drop the flag, or use a new folder"));
    }
    let parsed = ModuleSource::parse(source, &cx.settings.dialect().registry());
    let selected = match parsed.map_err(|reason| {
        Diagnostic::error("Invalid module source", format!("{reason}."))
            .hint("correct -from-module")
    })? {
        ModuleSource::Local(path) => {
            let folder = super::Fetched::Linked(root.on_disk(&slash_path::clean(&path)));
            select::Selected {
                package: folder,
                subdir: String::new(),
                version: None,
            }
        }
        ModuleSource::Remote(remote) => select::from_remote(cx, &remote).await?,
        ModuleSource::Registry { package, subdir } => {
            select::from_registry(cx, &package, &subdir, ModuleConstraints::default()).await?
        }
    };
    let folder = subdir::confined(selected.package.folder(), &selected.subdir)?;
    copy_visible(&folder, &root.path)?;
    root.changed(Change::Other(format!("Copied {}", redact::clean(source))));
    Ok(if selected.package.stored().is_some() {
        ".".to_owned()
    } else {
        slash_path::relative(&folder, &root.path)
    })
}

fn copy_visible(from: &Path, to: &Path) -> Result<()> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path() != to
    };
    for entry in WalkDir::new(from)
        .min_depth(1)
        .into_iter()
        .filter_entry(is_wanted)
    {
        let entry = entry.map_err(std::io::Error::from).context("read", from)?;
        let (path, target) = (
            entry.path(),
            to.join(entry.path().strip_prefix(from).unwrap_or(entry.path())),
        );
        if entry.file_type().is_dir() {
            disk::create_folder(&target)?;
        } else if entry.file_type().is_symlink() {
            disk::symlink(&path.read_link().context("read", path)?, &target)?;
        } else if entry.file_type().is_file() {
            let mut file = File::open(path).context("read", path)?;
            let mode = disk::mode_of(&file.metadata().context("read", path)?).unwrap_or(0o666);
            std::io::copy(&mut file, &mut disk::create_file(&target, mode)?)
                .context("write", &target)?;
        }
    }
    Ok(())
}
