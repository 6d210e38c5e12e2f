//! Starts what the lock file and the root's own module foretell, while the module tree is still unknown.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::resolve::{is_skipped, predecessor};
use super::sources::{self, ProviderVersions, Server, Source};
use super::{install_dir, obtain};
use crate::config::module::Module;
use crate::format::lock_file::LockFile;
use crate::model::diagnostic::Result;
use crate::model::package_hash::PackageHash;
use crate::model::provider::{Platform, ProviderAddress};
use crate::scheduler::{Pool, Task};
use crate::source::provider_registry::Target;
use crate::task::root::Root;
use crate::task::settings::Upgrade;
use crate::task::{Context, Runtime, kind};

/// Whatever turns out not to be needed is abandoned, and its failure counts for nothing.
pub fn start(cx: &Context, root: &Root, module: &Module, lock: &LockFile) {
    let addresses: BTreeSet<_> = lock.0.keys().chain(module.requirements.keys()).collect();
    let is_foreign = |address: &ProviderAddress| {
        cx.settings.dialect().takes_over_from == Some(address.host.ascii())
    };
    for address in addresses
        .into_iter()
        .filter(|address| !is_skipped(cx, address) && !is_foreign(address))
    {
        let Ok(sources) = sources::allowed(cx, root, address) else {
            continue;
        };
        let [Source::Server(server)] = &sources[..] else {
            continue;
        };
        let Some(entry) = lock
            .0
            .get(address)
            .filter(|_| cx.settings.options.upgrade != Upgrade::Everything)
        else {
            if module.requirements.contains_key(address)
                && predecessor(cx, address).is_none_or(|earlier| !lock.0.contains_key(&earlier))
            {
                cx.spawn(ProviderVersions {
                    server: server.clone(),
                    address: address.clone(),
                });
            }
            continue;
        };
        let target = Target {
            address: address.clone(),
            version: entry.version.clone(),
            platform: Platform::current(),
        };
        let is_wanted = cx.settings.options.upgrade == Upgrade::Nothing
            && module
                .requirements
                .get(address)
                .is_none_or(|required| required.constraints.admits(&entry.version))
            && !root.is_folder(&install_dir(cx, &target))
            && obtain::plugin_cache_folder(cx, root, &target).is_none();
        if is_wanted {
            cx.spawn(Prefetch {
                server: server.clone(),
                target,
                locked: entry.hashes.clone(),
            });
        }
    }
}

#[derive(Serialize)]
struct Prefetch {
    server: Server,
    target: Target,
    locked: Vec<PackageHash>,
}

impl Task<Arc<Runtime>> for Prefetch {
    type Output = ();
    const KIND: &'static str = kind::SELECT;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{}, as locked", self.target)
    }

    async fn run(self, cx: Context) -> Result<()> {
        cx.answered_from_cache();
        obtain::from_server(&cx, self.server, self.target, self.locked)
            .await
            .map(drop)
    }
}
