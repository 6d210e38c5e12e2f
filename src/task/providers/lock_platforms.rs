//! `providers lock`: a lock file with hashes for several platforms.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::join_all;

use super::sources::Source;
use super::{obtain, resolve, select};
use crate::config::cli_config::Origin;
use crate::format::lock_file::{LockEntry, LockFile};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::provider::{Platform, ProviderAddress};
use crate::source::provider_registry::Target;
use crate::task::Context;
use crate::task::modules::walk::Need;
use crate::task::root::Root;

pub struct LockRequest<'a> {
    pub platforms: &'a [Platform],
    /// Empty for all.
    pub providers: &'a [String],
    pub origin: &'a Origin,
}

/// Entries that are not asked about stay as they are.
pub async fn lock(
    cx: &Context,
    root: &Root,
    needs: &BTreeMap<ProviderAddress, Need>,
    earlier: &LockFile,
    request: LockRequest<'_>,
) -> Result<LockFile> {
    let mut chosen = BTreeSet::new();
    for name in request.providers {
        let invalid = |detail| {
            Diagnostic::error("Invalid provider argument", detail)
                .hint("name a provider that the configuration requires")
        };
        let address = ProviderAddress::parse(name, &cx.settings.dialect().registry())
            .map_err(|reason| invalid(format!("In {name:?}, {reason}.")))?;
        // Across a repository, not every root needs every provider.
        if !needs.contains_key(&address) && !cx.settings.options.is_recursive {
            return Err(invalid(format!(
                "The configuration does not require {}.",
                address.short()
            )));
        }
        chosen.insert(address);
    }
    let wanted = needs
        .iter()
        .filter(|(address, _)| chosen.is_empty() || chosen.contains(address));
    let entries = wanted.map(|(address, need)| async {
        let entry = entry(cx, root, address, need, earlier, &request).await;
        entry
            .map(|entry| (address.clone(), entry))
            .map_err(|error| need.locate(address, error))
    });
    let mut lock = earlier.clone();
    lock.0.extend(root.gather(join_all(entries).await)?);
    Ok(lock)
}

async fn entry(
    cx: &Context,
    root: &Root,
    address: &ProviderAddress,
    need: &Need,
    lock: &LockFile,
    request: &LockRequest<'_>,
) -> Result<LockEntry> {
    let sources = &[Source::open(root, request.origin, address)?];
    let version = select::version(
        cx,
        sources,
        address,
        need,
        resolve::locked_version(cx, root, lock, address),
    )
    .await?;
    let platforms = request.platforms.iter().map(|platform| {
        let target = Target {
            address: address.clone(),
            version: version.clone(),
            platform: platform.clone(),
        };
        // The old hashes are not checked: adding a platform is the whole point.
        async move {
            obtain::obtain(cx, root, sources, &target, &[])
                .await
                .map_err(|error| error.about(&target))
        }
    });
    let gained = root
        .gather(join_all(platforms).await)?
        .into_iter()
        .flat_map(|obtained| obtained.hashes.into_iter().chain([obtained.h1]));
    let hashes: BTreeSet<_> = gained
        .chain(
            lock.0
                .get(address)
                .into_iter()
                .flat_map(|entry| entry.hashes.clone()),
        )
        .collect();
    Ok(LockEntry {
        version,
        constraints: need.constraints.clone(),
        hashes: hashes.into_iter().collect(),
    })
}
