//! The second half of a root's init, once its module tree is known.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::join_all;

use crate::config::Files;
use crate::format::lock_file::LockFile;
use crate::format::manifest::go_string;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::provider::ProviderAddress;
use crate::store::disk::{self, Access, Durability};
use crate::task::Context;
use crate::task::backend::{self, BackendResult, hand_over};
use crate::task::modules::walk::{Need, Tree};
use crate::task::providers::place;
use crate::task::providers::resolve::{self, NeededBy, Resolved};
use crate::task::root::Root;
use crate::task::write_lock::{self, FoundLock};

/// In the engines' order: the configuration's providers, the backend, the state's providers, the lock file.
pub async fn run(cx: &Context, root: &Arc<Root>, tree: &Tree, found: &FoundLock) -> Result<()> {
    let (needs, earlier) = (&tree.plan.needs, &found.entries);
    if !cx.settings.cli.dev_overrides.is_empty() {
        let listed: Vec<_> = cx
            .settings
            .cli
            .dev_overrides
            .iter()
            .map(|(address, folder)| format!("{} in {folder}", address.short()))
            .collect();
        root.report(Diagnostic::warning(
            "Provider development overrides are in effect",
            format!("The engine will use {}.", listed.join(", ")),
        ));
    }
    note_plugin_dirs(cx, root).await?;
    let mut providers = install(cx, root, earlier, needs.clone(), NeededBy::Configuration).await?;

    let replaced: BTreeSet<_> = needs
        .keys()
        .filter_map(|address| resolve::predecessor(cx, address))
        .collect();
    let spare: BTreeSet<_> = earlier
        .0
        .keys()
        .filter(|address| !needs.contains_key(address) && !replaced.contains(address))
        .cloned()
        .collect();
    let backend = backend::spawn(cx, root, &tree.scope, spare.clone()).await?;
    if let BackendResult::Ready(in_state) = &backend {
        let wanted = in_state
            .iter()
            .map(|address| successor(cx, address, needs))
            .filter(|address| !address.is_built_in() && !needs.contains_key(address));
        providers.extend(
            install(
                cx,
                root,
                earlier,
                wanted.map(|address| (address, Need::default())).collect(),
                NeededBy::State,
            )
            .await?,
        );
    }
    let mut new = LockFile(
        providers
            .iter()
            .map(|provider| (provider.target.address.clone(), provider.entry.clone()))
            .collect(),
    );
    if let BackendResult::HandOver(purpose) = backend {
        // With the lock file in place the engine fetches nothing again. It drops what the state does not need.
        new.0.extend(
            earlier
                .0
                .iter()
                .filter(|(address, _)| spare.contains(address))
                .map(|(address, entry)| (address.clone(), entry.clone())),
        );
        write_lock::update(cx, root, found, &new).await?;
        return hand_over::run(cx, root, purpose, found.snapshot.clone()).await;
    }
    let incomplete: Vec<_> = providers
        .iter()
        .filter(|provider| provider.is_incomplete)
        .map(|provider| provider.target.address.short())
        .collect();
    if write_lock::update(cx, root, found, &new).await? && !incomplete.is_empty() {
        let detail = format!(
            "The source of {} vouches for no other platform than this one.",
            incomplete.join(", ")
        );
        root.report_once(
            Diagnostic::warning("Incomplete lock file information", detail)
                .hint("add others with `tfinit providers lock -platform=OS_ARCH`"),
        );
    }
    Ok(())
}

/// Like the engines, this keeps what could be installed even if another provider fails.
async fn install(
    cx: &Context,
    root: &Arc<Root>,
    lock: &Arc<LockFile>,
    needs: BTreeMap<ProviderAddress, Need>,
    needed_by: NeededBy,
) -> Result<Vec<Arc<Resolved>>> {
    let wanted = needs
        .into_iter()
        .filter(|(address, _)| !resolve::is_skipped(cx, address));
    let results = join_all(
        wanted
            .map(|(address, need)| resolve::spawn(cx, root, lock, address, need, needed_by))
            .collect::<Vec<_>>(),
    )
    .await;
    place::place_all(
        cx,
        root,
        &results.iter().flatten().cloned().collect::<Vec<_>>(),
        lock,
    )
    .await?;
    root.gather(results)
}

/// An engine that takes over reads the other's registry in a state as its own.
fn successor(
    cx: &Context,
    address: &ProviderAddress,
    needs: &BTreeMap<ProviderAddress, Need>,
) -> ProviderAddress {
    let dialect = cx.settings.dialect();
    let is_taken_over =
        dialect.takes_over_from == Some(address.host.ascii()) && !needs.contains_key(address);
    ProviderAddress {
        host: if is_taken_over {
            dialect.registry()
        } else {
            address.host.clone()
        },
        ..address.clone()
    }
}

/// `plugin_path` tells later commands where to look. A run without the flag leaves it alone.
async fn note_plugin_dirs(cx: &Context, root: &Root) -> Result<()> {
    let path = cx.settings.in_data_dir("plugin_path");
    match &cx.settings.options.shape.plugin_dirs[..] {
        [] => Ok(()),
        [only] if only.is_empty() => Ok(disk::remove(&root.on_disk(&path))?),
        folders => {
            let lines: Vec<_> = folders
                .iter()
                .map(|folder| format!("  {}", go_string(folder)))
                .collect();
            let text = format!("[\n{}\n]", lines.join(",\n"));
            if root
                .read(&path)?
                .is_some_and(|found| found == text.as_bytes())
            {
                return Ok(());
            }
            let _lock = root.lock(cx).await?;
            root.write(&path, text.as_bytes(), Access::Umask, Durability::Derived)
        }
    }
}
