//! The place task for modules: what becomes of `DATA/modules/KEY`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::future::join_all;

use super::Fetched;
use crate::model::diagnostic::Result;
use crate::model::slash_path;
use crate::scheduler::Pool;
use crate::store::package::Package;
use crate::store::placement::{self, Placement};
use crate::store::{Scratch, disk};
use crate::task::root::Root;
use crate::task::{Context, Handle, kind, stage};

/// `Copy` is a copy under a hidden name: under way at first, and finished after `await_copies`.
pub enum Install<Copy = Handle<Arc<Mutex<Option<Scratch>>>>> {
    Clear,
    Replace(Copy),
    /// The folder that is there is brought in line with this package.
    Update(Arc<Package>),
}

impl Install {
    /// A copy starts now, so that it overlaps with whatever the root still waits for.
    pub fn begin(cx: &Context, root: &Root, key: &str, package: Fetched) -> Self {
        let (dir, placement) = (
            cx.settings.in_data_dir("modules"),
            cx.settings.options.shape.placement,
        );
        let folder = root.on_disk(&dir);
        if let Fetched::Stored(package) = &package {
            root.ledger()
                .placed
                .insert(key.to_owned(), package.empty_files());
            if placement == Placement::Copy && is_real_folder(&folder.join(key)) {
                return Self::Update(package.clone());
            }
        }
        Self::Replace(cx.step(
            kind::PLACE,
            root.label(&slash_path::join(&dir, key)),
            Pool::Bulk,
            move |cx| async move {
                let staged = cx.cache.staging(&folder)?;
                match &package {
                    Fetched::Stored(package) => {
                        placement::place_module(package, staged.path(), placement)?
                    }
                    Fetched::Linked(target) => disk::create_folders(&folder)
                        .and_then(|()| disk::symlink(target, staged.path()))?,
                }
                Ok(Arc::new(Mutex::new(Some(staged))))
            },
        ))
    }
}

impl Install<Scratch> {
    /// The caller holds the root's lock. Gives what was there before, which is removed when it is dropped.
    pub fn finish(
        self,
        cx: &Context,
        folder: &Path,
        key: &str,
        label: &str,
    ) -> Result<Option<Scratch>> {
        let target = folder.join(key);
        let is_updated = matches!(self, Self::Update(_)) && is_real_folder(&target);
        let aside = (!is_updated && target.symlink_metadata().is_ok())
            .then(|| cx.cache.staging(folder))
            .transpose()?;
        aside
            .iter()
            .try_for_each(|aside| disk::rename(&target, aside.path()))?;
        match self {
            Self::Clear => {}
            Self::Replace(staged) => staged.rename_to(&target)?,
            Self::Update(package) => stage(cx, kind::PLACE, label, || {
                disk::create_folders(&target)
                    .and_then(|()| placement::update_module(&package, &target))
            })?,
        }
        Ok(aside)
    }
}

fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
}

/// Waits for every copy, even after one has failed, and takes them over.
pub async fn await_copies(
    installs: BTreeMap<String, Install>,
) -> Result<Vec<(String, Install<Scratch>)>> {
    let take = |(key, install): (String, Install)| async move {
        Ok((
            key,
            match install {
                Install::Clear => Install::Clear,
                Install::Update(package) => Install::Update(package),
                Install::Replace(copy) => copy
                    .await?
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .take()
                    .map_or(Install::Clear, Install::Replace),
            },
        ))
    };
    join_all(installs.into_iter().map(take))
        .await
        .into_iter()
        .collect()
}
