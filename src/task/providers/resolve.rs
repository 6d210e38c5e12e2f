//! Settles one provider of one root: its version, its lock entry, and what must be placed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::obtain::{self, Obtained};
use super::sources::{self, RegistryWarnings, Server, Source};
use super::{Content, install_dir, installed, select};
use crate::format::lock_file::{LockEntry, LockFile};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::host::Host;
use crate::model::package_hash::PackageHash;
use crate::model::provider::{Platform, ProviderAddress};
use crate::model::provider_version::ProviderVersion;
use crate::scheduler::Pool;
use crate::source::provider_registry::Target;
use crate::source::signature::Signer;
use crate::store::observation::Observation;
use crate::task::modules::walk::Need;
use crate::task::root::Root;
use crate::task::settings::Upgrade;
use crate::task::{Context, Handle, kind};

pub struct Resolved {
    pub target: Target,
    pub entry: LockEntry,
    /// `None` if the installed folder is right as it is.
    pub install: Option<(Content, Signer)>,
    /// What the folder will hold, relative to it.
    pub observations: Vec<Observation>,
    /// The entry will serve this platform only.
    pub is_incomplete: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum NeededBy {
    Configuration,
    State,
}

/// Providers that the engine finds elsewhere at run time.
pub fn is_skipped(cx: &Context, address: &ProviderAddress) -> bool {
    let (dialect, settings) = (cx.settings.dialect(), &cx.settings);
    let reattached = settings
        .variable("TF_REATTACH_PROVIDERS")
        .and_then(|text| serde_json::from_str::<serde_json::Map<_, _>>(text).ok());
    (settings.cli.dev_overrides.contains_key(address) && !dialect.installs_dev_overrides)
        || reattached.iter().flatten().any(|(name, _)| {
            ProviderAddress::parse(name, &dialect.registry()).is_ok_and(|named| named == *address)
        })
}

fn is_upgraded(cx: &Context, address: &ProviderAddress, needed_by: NeededBy) -> bool {
    let dialect = cx.settings.dialect();
    match &cx.settings.options.upgrade {
        Upgrade::Nothing => false,
        Upgrade::Everything => {
            needed_by == NeededBy::Configuration || dialect.upgrades_state_providers
        }
        Upgrade::Only(named) => cx.note_upgrades(named.iter().filter(|name| {
            ProviderAddress::parse(name, &dialect.registry()).is_ok_and(|named| named == *address)
        })),
    }
}

/// The address under which the other engine locked this provider, if this engine takes that entry over.
pub fn predecessor(cx: &Context, address: &ProviderAddress) -> Option<ProviderAddress> {
    let dialect = cx.settings.dialect();
    let host = dialect
        .takes_over_from
        .filter(|_| address.host == dialect.registry() && address.namespace == "hashicorp")?;
    Some(ProviderAddress {
        host: Host::known(host),
        ..address.clone()
    })
}

/// The version that the lock file holds the provider to.
pub fn locked_version<'a>(
    cx: &Context,
    root: &Root,
    lock: &'a LockFile,
    address: &ProviderAddress,
) -> Option<&'a ProviderVersion> {
    let taken_over = || {
        let entry = lock.0.get(&predecessor(cx, address)?)?;
        let detail = format!(
            "{} keeps version {}, now from {}, whose hashes differ.",
            address.short(),
            entry.version,
            address.host
        );
        root.report_once(Diagnostic::warning("Lock entry taken over", detail));
        Some(entry)
    };
    lock.0
        .get(address)
        .or_else(taken_over)
        .map(|entry| &entry.version)
}

pub fn spawn(
    cx: &Context,
    root: &Arc<Root>,
    lock: &Arc<LockFile>,
    address: ProviderAddress,
    need: Need,
    needed_by: NeededBy,
) -> Handle<Arc<Resolved>> {
    let (root, lock) = (root.clone(), lock.clone());
    cx.step(
        kind::SELECT,
        format!("{} in {}", address.short(), root.label(".")),
        Pool::Cpu,
        move |cx| async move {
            let resolved = resolve(&cx, &root, &lock, &address, &need, needed_by).await;
            resolved
                .map(Arc::new)
                .map_err(|error| need.locate(&address, error))
        },
    )
}

async fn resolve(
    cx: &Context,
    root: &Root,
    lock: &LockFile,
    address: &ProviderAddress,
    need: &Need,
    needed_by: NeededBy,
) -> Result<Resolved> {
    let sources = sources::allowed(cx, root, address)?;
    let locked =
        locked_version(cx, root, lock, address).filter(|_| !is_upgraded(cx, address, needed_by));
    let version = select::version(cx, &sources, address, need, locked).await?;
    let target = Target {
        address: address.clone(),
        version,
        platform: Platform::current(),
    };
    let earlier = lock
        .0
        .get(address)
        .filter(|entry| entry.version == target.version);
    let resolved = settle(cx, root, &sources, &target, need, earlier)
        .await
        .map_err(|error| error.about(&target))?;
    if sources
        .iter()
        .any(|source| matches!(source, Source::Server(Server::Registry)))
    {
        for warning in cx
            .actions
            .load(&RegistryWarnings(address))
            .unwrap_or_default()
        {
            root.report(Diagnostic::warning(
                "Notice from the registry",
                format!("{}: {warning}", address.short()),
            ));
        }
    }
    Ok(resolved)
}

async fn settle(
    cx: &Context,
    root: &Root,
    sources: &[Source],
    target: &Target,
    need: &Need,
    earlier: Option<&LockEntry>,
) -> Result<Resolved> {
    let locked = earlier.map_or(&[][..], |entry| &entry.hashes);
    let dir = install_dir(cx, target);
    if let Some(earlier) = earlier.filter(|_| locked.iter().any(PackageHash::is_h1))
        && let Some(found) = installed::hash_folder(cx, &root.on_disk(&dir), &root.label(&dir))
            .await?
            .filter(|found| locked.contains(&found.h1))
    {
        require_still_offered(cx, sources, target).await?;
        let hashes = locked
            .iter()
            .cloned()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let constraints = if cx.settings.dialect().renews_kept_constraints {
            &need.constraints
        } else {
            &earlier.constraints
        };
        let entry = LockEntry {
            version: earlier.version.clone(),
            constraints: constraints.clone(),
            hashes,
        };
        return Ok(Resolved {
            target: target.clone(),
            entry,
            install: None,
            observations: found.observations,
            is_incomplete: false,
        });
    }
    let obtained = match obtain::stored_as_locked(cx, sources, target, locked).await? {
        Some(obtained) => obtained,
        None => match obtain::from_plugin_cache(cx, root, target, locked).await? {
            Some(obtained) => obtained,
            None => obtain::obtain(cx, root, sources, target, locked).await?,
        },
    };
    let Obtained {
        content,
        h1,
        hashes,
        signer,
        hashed,
    } = obtained;
    let content = content.ok_or_else(|| obtain::unavailable(sources, target))?;
    let (files, observations) = match (&content, hashed) {
        (Content::Stored(package), _) => (
            package.listings().remove(".").unwrap_or_default(),
            installed::observations_of(package),
        ),
        (Content::Linked(_), hashed) => hashed
            .map(|hashed| (hashed.top_level_files, hashed.observations))
            .unwrap_or_default(),
    };
    require_executable(&files, &target.address)?;
    let kept: Vec<_> = locked
        .iter()
        .filter(|hash| hash.is_known_scheme())
        .cloned()
        .collect();
    let is_incomplete = hashes.is_empty() && kept.iter().all(|hash| *hash == h1);
    let hashes = hashes
        .into_iter()
        .chain(kept)
        .chain([h1])
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let entry = LockEntry {
        version: target.version.clone(),
        constraints: need.constraints.clone(),
        hashes,
    };
    let signer = if cx.settings.dialect().labels_signers {
        signer
    } else {
        signer.unclassed()
    };
    Ok(Resolved {
        target: target.clone(),
        entry,
        install: Some((content, signer)),
        observations,
        is_incomplete,
    })
}

/// Mirrors on disk are always asked, as that is free. Servers are asked only under `-refresh`.
async fn require_still_offered(cx: &Context, sources: &[Source], target: &Target) -> Result<()> {
    for source in sources {
        let is_trusted = matches!(source, Source::Server(_)) && !cx.settings.options.refreshes;
        if is_trusted
            || select::listed(cx, source, &target.address)
                .await?
                .contains(&target.version)
        {
            return Ok(());
        }
    }
    Err(obtain::unavailable(sources, target))
}

fn require_executable(files: &[String], address: &ProviderAddress) -> Result<()> {
    let stem = format!("terraform-provider-{}", address.name);
    if files.iter().any(|name| {
        name.strip_prefix(&stem)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
    }) {
        return Ok(());
    }
    Err(Diagnostic::error(
        "Invalid provider package",
        format!("It has no file named {stem} at its top."),
    )
    .hint("report it to the provider's publisher"))
}
