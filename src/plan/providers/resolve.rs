//! Settles each provider of a root: its version, its lock entry, and what must be placed.

use futures_util::future::join_all;

use super::error::ProviderError;
use super::installed::{self, HashedFolder};
use super::need::{Need, NeededBy, Needs};
use super::obtain::{self, Obtained};
use super::planned::{PlannedProvider, ProviderContent, ProviderPackage};
use super::sources::{self, Source};
use super::{entry, plugin_cache, takeover, version};
use crate::format::lock_file::{LockEntry, LockFile};
use crate::model::package_hash::PackageHash;
use crate::model::provider::{Platform, ProviderAddress};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::settings::Upgrade;
use crate::plan::warning::Warning;
use crate::query::providers::{ProviderVersions, RegistryNotices, Server, VerifiedRelease};
use crate::scheduler::Refresh;
use crate::source::provider_registry::Target;

pub(in crate::plan) struct Resolved {
    pub providers: Vec<PlannedProvider>,
    pub upgraded: Vec<String>,
    pub warnings: Vec<Warning>,
    pub problems: Problems,
}

pub(in crate::plan) async fn resolve_all(
    inputs: &Inputs,
    needs: &Needs,
    lock: &LockFile,
    needed_by: NeededBy,
) -> Resolved {
    let wanted: Vec<_> = needs
        .iter()
        .filter(|(address, _)| !is_skipped(inputs, address))
        .collect();
    let addresses = || wanted.iter().map(|(address, _)| *address);
    let upgraded = addresses()
        .flat_map(|address| upgrade_names(inputs, address))
        .cloned()
        .collect();
    let mut warnings: Vec<_> = takeover::warnings(lock, addresses(), inputs.dialect()).collect();

    let mut resolutions = Vec::new();
    for &(address, need) in &wanted {
        resolutions.push(async move {
            let resolved = resolve(inputs, lock, address, need, needed_by).await;
            resolved.map_err(|problems| need.locate(address, problems))
        });
    }
    let (resolved, problems) = Problems::partition(join_all(resolutions).await);
    let (providers, notices): (Vec<_>, Vec<_>) = resolved.into_iter().unzip();
    warnings.extend(notices.into_iter().flatten());
    Resolved {
        providers,
        upgraded,
        warnings,
        problems,
    }
}

/// Whether the engine finds the provider elsewhere at run time.
pub(super) fn is_skipped(inputs: &Inputs, address: &ProviderAddress) -> bool {
    let is_overridden = inputs.cli().dev_overrides.contains_key(address)
        && !inputs.dialect().installs_dev_overrides;
    let reattached = inputs.reader.variable("TF_REATTACH_PROVIDERS");
    let reattached =
        reattached.and_then(|text| serde_json::from_str::<serde_json::Map<_, _>>(&text).ok());
    is_overridden
        || reattached
            .iter()
            .flatten()
            .any(|(name, _)| is_name_of(inputs, name, address))
}

fn is_name_of(inputs: &Inputs, name: &str, address: &ProviderAddress) -> bool {
    ProviderAddress::parse(name, &inputs.dialect().registry()).is_ok_and(|named| named == *address)
}

fn upgrade_names<'a>(
    inputs: &'a Inputs,
    address: &'a ProviderAddress,
) -> impl Iterator<Item = &'a String> {
    let names = inputs.options().upgrade.names().iter();
    names.filter(|name| is_name_of(inputs, name, address))
}

fn is_upgraded(inputs: &Inputs, address: &ProviderAddress, needed_by: NeededBy) -> bool {
    match &inputs.options().upgrade {
        Upgrade::Nothing => false,
        Upgrade::Everything => {
            needed_by == NeededBy::Configuration || inputs.dialect().upgrades_state_providers
        }
        Upgrade::Only(_) => upgrade_names(inputs, address).next().is_some(),
    }
}

async fn resolve(
    inputs: &Inputs,
    lock: &LockFile,
    address: &ProviderAddress,
    need: &Need,
    needed_by: NeededBy,
) -> Result<(PlannedProvider, Vec<Warning>), Problems> {
    let sources = sources::allowed(inputs, address)?;
    let locked = takeover::locked_version(lock, address, inputs.dialect());
    let binding = locked.filter(|_| !is_upgraded(inputs, address, needed_by));
    let version = version::select(inputs, &sources, address, need, binding).await?;
    let target = Target {
        address: address.clone(),
        version,
        platform: Platform::current(),
    };

    let earlier = lock.0.get(address);
    let chosen = ChosenProvider {
        inputs,
        sources: &sources,
        target: &target,
        need,
        dir: inputs.data_dir().provider(&target),
        earlier: earlier.filter(|entry| entry.version == target.version),
    };
    let (entry, package) = chosen
        .settle()
        .await
        .map_err(|problems| problems.about(&target))?;
    let notices = chosen.registry_notices().await?;
    // An OCI mirror gives this platform's `zh:` beside its `h1:`.
    let is_oci = |source: &Source| matches!(source, Source::Server(Server::Oci(_), _));
    let is_new_from_oci = chosen.locked().is_empty() && sources.iter().any(is_oci);
    let hashes_of_one_platform = if is_new_from_oci { 1..=2 } else { 1..=1 };
    let provider = PlannedProvider {
        dir: chosen.dir,
        is_incomplete: package.is_some() && hashes_of_one_platform.contains(&entry.hashes.len()),
        earlier_version: earlier.map(|entry| entry.version.clone()),
        target,
        entry,
        package,
    };
    Ok((provider, notices))
}

/// A provider whose version is known.
struct ChosenProvider<'a> {
    inputs: &'a Inputs,
    sources: &'a [Source],
    target: &'a Target,
    need: &'a Need,
    dir: String,
    /// The lock entry, if it is for this version.
    earlier: Option<&'a LockEntry>,
}

impl ChosenProvider<'_> {
    fn locked(&self) -> &[PackageHash] {
        self.earlier.map_or(&[], |entry| &entry.hashes)
    }

    /// Gives the lock entry, and the package to place unless the installed folder is right.
    async fn settle(&self) -> Result<(LockEntry, Option<ProviderPackage>), Problems> {
        let inputs = self.inputs;
        let locked = self.locked();
        // Loading the stored package mends its files' modes, so it comes before a look at the root's links to them.
        let stored = obtain::stored_as_locked(inputs, self.sources, self.target, locked).await?;
        if let Some(earlier) = self.earlier
            && self.is_installed(stored.as_ref()).await
        {
            self.require_still_offered().await?;
            return Ok((
                entry::kept(earlier, &self.need.constraints, inputs.dialect()),
                None,
            ));
        }
        let mut obtained = match stored {
            Some(verified) => Obtained::of_release(verified),
            None => match plugin_cache::obtain(inputs, self.target, locked).await? {
                Some(obtained) => obtained,
                None => obtain::obtain(inputs, self.sources, self.target, locked).await?,
            },
        };
        // The engines lock the hash of the folder, from which a disk that ignores case may have dropped a file.
        if let Some(ProviderContent::Stored(package)) = &mut obtained.content {
            let as_placed = inputs.as_placed(package).await?;
            if as_placed != *package {
                obtained.h1 = as_placed.h1();
                *package = as_placed;
            }
        }
        let entry = LockEntry {
            version: self.target.version.clone(),
            constraints: self.need.constraints.clone(),
            hashes: entry::hashes_after_install(locked, &obtained.h1, &obtained.hashes),
        };
        Ok((entry, Some(self.package(obtained)?)))
    }

    /// A folder that cannot be read is not the locked package either, and is replaced.
    async fn is_installed(&self, stored: Option<&VerifiedRelease>) -> bool {
        if !self.locked().iter().any(PackageHash::is_h1) {
            return false;
        }
        let reader = &self.inputs.reader;
        let path = reader.root.on_disk(&self.dir);
        let Ok(Some(found)) =
            HashedFolder::of(&self.inputs.cx, &path, &reader.root.label(&self.dir)).await
        else {
            return false;
        };
        let stored = stored.and_then(|verified| verified.unzipped.package.as_deref());
        let is_right =
            self.locked().contains(&found.h1) && found.can_run(&self.target.address, stored);
        if is_right {
            reader.note(&self.dir, &found.observations);
        }
        is_right
    }

    /// Mirrors on disk are always asked, as that is free. Servers are asked only under `-refresh`.
    async fn require_still_offered(&self) -> Result<(), Problems> {
        let version = &self.target.version;
        for source in self.sources {
            let is_offered = match source {
                Source::Folder(_, found) => found.iter().any(|package| package.version == *version),
                Source::Server(..) if self.inputs.options().refresh == Refresh::Nothing => true,
                Source::Server(server, known_as) => {
                    let versions = ProviderVersions {
                        server: server.clone(),
                        address: known_as.clone(),
                    };
                    self.inputs
                        .cx
                        .ask(versions)
                        .await?
                        .versions
                        .contains(version)
                }
            };
            if is_offered {
                return Ok(());
            }
        }
        Err(sources::unavailable(self.sources, self.target).into())
    }

    fn package(&self, obtained: Obtained) -> Result<ProviderPackage, ProviderError> {
        let address = &self.target.address;
        let is_program = |name: &str| installed::is_program(name, address);
        let content = obtained
            .content
            .ok_or_else(|| sources::unavailable(self.sources, self.target))?;
        let (has_program, observations) = match (&content, obtained.hashed) {
            (ProviderContent::Stored(package), _) => {
                let top = package.listings().remove(".").unwrap_or_default();
                (
                    top.iter().any(|name| is_program(name)),
                    installed::observations_of(package),
                )
            }
            (ProviderContent::Linked(_), Some(hashed)) => {
                let has_program = hashed.names().any(is_program);
                (has_program, hashed.observations)
            }
            (ProviderContent::Linked(_), None) => (false, Vec::new()),
        };
        if !has_program {
            return Err(ProviderError::NoProgram(installed::program_stem(address)));
        }
        let signer = match self.inputs.dialect().labels_signers {
            true => obtained.signer,
            false => obtained.signer.unclassed(),
        };
        Ok(ProviderPackage {
            content,
            signer,
            observations,
        })
    }

    async fn registry_notices(&self) -> Result<Vec<Warning>, Problems> {
        let in_registry = self.sources.iter().find_map(|source| match source {
            Source::Server(Server::Registry(_), known_as) => Some(known_as.clone()),
            _ => None,
        });
        let Some(address) = in_registry else {
            return Ok(Vec::new());
        };
        let notices = self
            .inputs
            .cx
            .recall(RegistryNotices {
                address,
                version: self.target.version.clone(),
            })
            .await?;
        let warning = |notice| Warning::RegistryNotice {
            address: self.target.address.clone(),
            notice,
        };
        Ok(notices.into_iter().flatten().map(warning).collect())
    }
}
