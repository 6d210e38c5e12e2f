//! The place task for providers.

use std::sync::Arc;

use super::resolve::Resolved;
use super::{Content, install_dir, installed};
use crate::format::lock_file::LockFile;
use crate::model::diagnostic::Result;
use crate::model::slash_path;
use crate::scheduler::Pool;
use crate::store::{Scratch, disk};
use crate::task::event::Change;
use crate::task::root::Root;
use crate::task::{Context, kind};

pub async fn place_all(
    cx: &Context,
    root: &Arc<Root>,
    providers: &[Arc<Resolved>],
    earlier: &Arc<LockFile>,
) -> Result<()> {
    if providers.iter().any(|provider| provider.install.is_some()) {
        let (root, providers, earlier) = (root.clone(), providers.to_vec(), earlier.clone());
        let label = root.label(&cx.settings.in_data_dir("providers"));
        let work = |cx: Context| async move {
            let _lock = root.lock(&cx).await?;
            root.gather(
                providers
                    .iter()
                    .map(|provider| place(&cx, &root, provider, &earlier)),
            )
            .map(drop)
        };
        cx.step(kind::PLACE, label, Pool::Cpu, work).await?;
    }
    for provider in providers {
        let dir = install_dir(cx, &provider.target);
        cx.cache.sweep(&root.on_disk(&slash_path::join(&dir, "..")));
        for observation in &provider.observations {
            root.observe(
                &slash_path::join(&dir, &observation.path),
                observation.seen.clone(),
            );
        }
    }
    Ok(())
}

/// The folder is replaced whole, never written into: a running provider keeps its file, and a stray one is gone.
fn place(cx: &Context, root: &Root, provider: &Resolved, earlier: &LockFile) -> Result<()> {
    let Some((content, signer)) = &provider.install else {
        return Ok(());
    };
    let target = root.on_disk(&install_dir(cx, &provider.target));
    let version_dir = target.parent().unwrap_or(&target);
    let install = |staged: Scratch| {
        let aside = cx.cache.staging(version_dir)?;
        if target.symlink_metadata().is_ok() {
            disk::rename(&target, aside.path())?;
        }
        staged.rename_to(&target)
    };
    let is_current = match content {
        Content::Stored(package) => {
            !cx.settings.options.refreshes && installed::is_sealed_copy(&target, package)
        }
        Content::Linked(folder) => target.read_link().is_ok_and(|linked| linked == *folder),
    };
    if !is_current {
        disk::create_folders(version_dir)?;
        let staged = cx.cache.staging(version_dir)?;
        match content {
            Content::Stored(package) => cx.placer.place(package, staged, &target, install)?,
            // A mirror inside the data folder is already where it would be linked to.
            Content::Linked(folder) if folder.canonicalize().ok() == target.canonicalize().ok() => {
                return Ok(());
            }
            Content::Linked(folder) => {
                disk::symlink(folder, staged.path()).and_then(|()| install(staged))?
            }
        }
    }
    let from = earlier
        .0
        .get(&provider.target.address)
        .map(|entry| entry.version.clone());
    if !is_current || from.as_ref() != Some(&provider.target.version) {
        root.changed(Change::Provider {
            address: provider.target.address.clone(),
            from,
            to: provider.target.version.clone(),
            signer: signer.clone(),
        });
    }
    Ok(())
}
