//! Starts what the lock file and the root's own module foretell, while the module tree is still unknown.

use std::collections::BTreeSet;

use super::resolve::is_skipped;
use super::sources::{self, Source};
use super::{imported, plugin_cache, release, takeover};
use crate::config::module::Module;
use crate::format::lock_file::{LockEntry, LockFile};
use crate::model::provider::{Platform, ProviderAddress};
use crate::model::task_kind::Kind;
use crate::plan::inputs::{GENERIC_HOST, Inputs};
use crate::plan::settings::Upgrade;
use crate::query::providers::{ProviderVersions, Server};
use crate::scheduler::{Outcome, Pool};
use crate::source::provider_registry::Target;

/// Whatever turns out not to be needed is abandoned, and its failure counts for nothing.
pub(in crate::plan) fn prefetch(inputs: &Inputs, module: &Module, lock: &LockFile) {
    if module.has_errors() || module.files.is_empty() {
        return;
    }
    let dialect = inputs.dialect();
    let upgrades_all = inputs.options().upgrade == Upgrade::Everything;
    let addresses: BTreeSet<_> = lock.0.keys().chain(module.requirements.keys()).collect();
    for address in addresses {
        // What the alias stands for is not known yet.
        let is_behind_alias = address.host.ascii() == GENERIC_HOST;
        if is_behind_alias || is_skipped(inputs, address) || takeover::is_foreign(address, dialect)
        {
            continue;
        }
        let Ok(sources) = sources::allowed(inputs, address) else {
            continue;
        };
        let [Source::Server(server, known_as)] = &sources[..] else {
            continue;
        };
        let is_chosen_afresh =
            upgrades_all || takeover::locked_version(lock, address, dialect).is_none();
        let required = module.requirements.get(address);
        if is_chosen_afresh && required.is_some() {
            inputs.cx.prefetch(ProviderVersions {
                server: server.clone(),
                address: known_as.clone(),
            });
        } else if let Some(entry) = lock.0.get(address)
            && inputs.options().upgrade == Upgrade::Nothing
            && required.is_none_or(|required| required.constraints.admits(&entry.version))
        {
            start_download(inputs, server, known_as, address, entry);
        }
    }
}

fn start_download(
    inputs: &Inputs,
    server: &Server,
    known_as: &ProviderAddress,
    address: &ProviderAddress,
    entry: &LockEntry,
) {
    let target = Target {
        address: address.clone(),
        version: entry.version.clone(),
        platform: Platform::current(),
    };
    let is_at_hand = inputs
        .reader
        .peek_is_folder(&inputs.data_dir().provider(&target))
        || plugin_cache::folder_of(inputs, &target).is_some();
    if is_at_hand {
        return;
    }
    let key = release::key(inputs, server, known_as, &target);
    let locked = entry.hashes.clone();
    let download = inputs.cx.spawn(
        Kind::Select,
        format!("{target}, as locked"),
        Pool::Cpu,
        |cx| async move {
            // The stage that needs the package asks again, and reports a failure.
            if !imported::has_as_locked(&cx, &target, &locked).await {
                let _ = release::fetch(&cx, key, &locked).await;
            }
            Outcome::Cached
        },
    );
    drop(download);
}
