//! Reading a root's lock file, and the write lock task.

use std::sync::Arc;

use super::event::Change;
use super::root::{Root, Snapshot, overtaken};
use super::{Context, kind};
use crate::config::expression;
use crate::format::lock_file::{LockFile, NAME};
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::limits;
use crate::scheduler::Pool;
use crate::store::disk::{Access, Durability};

#[derive(Clone)]
pub struct FoundLock {
    pub snapshot: Snapshot,
    pub entries: Arc<LockFile>,
}

pub fn read(cx: &Context, root: &Root) -> Result<FoundLock> {
    let snapshot = root.snapshot(NAME, limits::CONFIG_FILE)?;
    let entries = LockFile::parse(
        snapshot.bytes().unwrap_or_default(),
        cx.settings.dialect(),
        expression::constant,
    )?;
    Ok(FoundLock {
        snapshot,
        entries: Arc::new(entries),
    })
}

/// Writes `new` if its versions or hashes differ, and the flags allow it.
pub async fn update(
    cx: &Context,
    root: &Arc<Root>,
    found: &FoundLock,
    new: &LockFile,
) -> Result<bool> {
    let old = &found.entries;
    if !old.differs_from(new) {
        return Ok(false);
    }
    if !cx.settings.options.shape.keeps_lock_file {
        return write(cx, root, found, new).await.map(|()| true);
    }
    let added = new
        .0
        .keys()
        .filter(|address| !old.0.contains_key(address))
        .map(|address| format!("gain {}", address.short()));
    let removed = old
        .0
        .keys()
        .filter(|address| !new.0.contains_key(address))
        .map(|address| format!("lose {}", address.short()));
    let changes: Vec<_> = added.chain(removed).collect();
    if !changes.is_empty() {
        let detail = format!(
            "It would have to {}, but -lockfile=readonly was given.",
            changes.join(", ")
        );
        return Err(Diagnostic::error("The lock file is read-only", detail)
            .at(Place::file(NAME))
            .hint("run without that flag, and commit the lock file"));
    }
    let warning = Diagnostic::warning(
        "The lock file was not updated",
        "Its hashes would have changed, but -lockfile=readonly was given.",
    );
    root.report(warning.at(Place::file(NAME)).hint(
        "if the engine now refuses a provider, add this platform with `tfinit providers lock`",
    ));
    Ok(false)
}

pub async fn write(
    cx: &Context,
    root: &Arc<Root>,
    found: &FoundLock,
    new: &LockFile,
) -> Result<()> {
    let (text, found, root) = (
        new.render(cx.settings.dialect()),
        found.snapshot.clone(),
        root.clone(),
    );
    if found.bytes() == Some(text.as_bytes()) {
        return Ok(());
    }
    let label = root.label(".");
    let write = |cx: Context| async move {
        let _lock = root.lock(&cx).await?;
        if root.snapshot(NAME, limits::CONFIG_FILE)?.bytes() != found.bytes() {
            return Err(overtaken());
        }
        root.write(NAME, text.as_bytes(), Access::Everyone, Durability::Synced)?;
        root.changed(Change::LockFile);
        Ok(())
    };
    cx.step(kind::WRITE_LOCK, label, Pool::Cpu, write).await
}
