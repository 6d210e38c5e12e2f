//! The write manifest task: swaps staged packages in, and records them.
//!
//! At no moment does the manifest name a folder that holds something else, so a run may be killed anywhere.

use std::sync::Arc;

use super::install::{Install, await_copies};
use super::walk::{Plan, manifest_path};
use crate::format::manifest::Manifest;
use crate::model::diagnostic::Result;
use crate::model::limits;
use crate::scheduler::Pool;
use crate::store::disk::{Access, Durability};
use crate::task::event::Change;
use crate::task::root::{Root, Snapshot, overtaken};
use crate::task::{Context, kind};

/// `found` is the manifest that the plan was based on.
pub async fn write(cx: &Context, root: &Arc<Root>, plan: &mut Plan, found: Snapshot) -> Result<()> {
    let (text, installs, mut changes) = (
        plan.manifest.render(),
        std::mem::take(&mut plan.installs),
        std::mem::take(&mut plan.changes),
    );
    let is_current = found.bytes() == Some(text.as_bytes());
    if !plan.has_calls()
        || (is_current
            && installs
                .values()
                .all(|install| matches!(install, Install::Clear)))
    {
        return Ok(());
    }
    let (label, root) = (root.label("."), root.clone());
    let write = |cx: Context| async move {
        let installs = await_copies(installs).await?;
        let (path, folder) = (
            manifest_path(&cx),
            root.on_disk(&cx.settings.in_data_dir("modules")),
        );
        let _lock = root.lock(&cx).await?;
        if root.snapshot(&path, limits::CONFIG_FILE)? != found {
            return Err(overtaken());
        }

        // Records of what is about to change go first.
        let earlier = Manifest::parse(
            found.bytes().unwrap_or_default(),
            &cx.settings.dialect().registry(),
        )
        .unwrap_or_default();
        let mut meanwhile = earlier.clone();
        for (key, _) in installs.iter().filter(|(key, install)| {
            !matches!(install, Install::Clear) || folder.join(key).symlink_metadata().is_ok()
        }) {
            meanwhile.0.remove(key);
        }
        if meanwhile != earlier {
            root.write(
                &path,
                meanwhile.render().as_bytes(),
                Access::Umask,
                Durability::Derived,
            )?;
        }
        let finish = |(key, install): (String, Install<_>)| {
            install.finish(
                &cx,
                &folder,
                &key,
                &root.label(&cx.settings.in_data_dir(&format!("modules/{key}"))),
            )
        };
        let _replaced = installs
            .into_iter()
            .map(finish)
            .collect::<Result<Vec<_>>>()?;
        root.write(&path, text.as_bytes(), Access::Umask, Durability::Derived)?;
        if changes.is_empty() {
            changes.push(Change::Other("Rewrote the module manifest".to_owned()));
        }
        root.ledger().changes.extend(changes);
        Ok(())
    };
    cx.step(kind::WRITE_MANIFEST, label, Pool::Cpu, write).await
}

/// Waits for any run that is changing the root, and tells whether one has since `found` was read.
pub async fn was_overtaken(cx: &Context, root: &Root, found: &Snapshot) -> bool {
    let lock = root.lock(cx).await;
    let now = root.snapshot(&manifest_path(cx), limits::CONFIG_FILE);
    drop(lock);
    cx.move_to(Pool::Cpu).await;
    now.is_ok_and(|now| now != *found)
}
