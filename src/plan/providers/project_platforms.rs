//! Gives init's lock entries the `h1:` of each of the project file's `platforms`.
//!
//! An `h1:` does not say which platform it is for, and only a download tells. A lock file that is written anyway is
//! made exact. Any other is taken on trust while it has enough of them, so that a cold run fetches no foreign package.

use std::collections::BTreeSet;

use futures_util::future::join_all;

use super::error::ProviderError;
use super::obtain::{self, common_platforms};
use super::planned::PlannedProvider;
use super::sources::{self, Source};
use super::{entry, release};
use crate::format::lock_file::LockFile;
use crate::model::package_hash::PackageHash;
use crate::model::provider::Platform;
use crate::plan::inputs::Inputs;
use crate::plan::problem::{PlanError, Problem, Problems};
use crate::plan::warning::Warning;
use crate::scheduler::Refresh;
use crate::source::provider_registry::Target;

pub(in crate::plan) struct ProjectPlatforms<'a> {
    inputs: &'a Inputs,
    found: &'a LockFile,
    /// Without this machine's, which init locks anyway.
    others: Vec<Platform>,
}

impl<'a> ProjectPlatforms<'a> {
    /// `None` if there is nothing to add, or the lock file is read-only.
    pub fn new(inputs: &'a Inputs, found: &'a LockFile) -> Option<Self> {
        let mut others = inputs.reader.settings.project.platforms.clone();
        others.retain(|platform| *platform != Platform::current());
        (!others.is_empty() && !inputs.flags().keeps_lock_file).then_some(Self {
            inputs,
            found,
            others,
        })
    }

    /// `is_written` says that the lock file changes for another reason.
    pub async fn add_to(
        &self,
        providers: &mut [PlannedProvider],
        is_written: bool,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), Problems> {
        if !is_written && self.inputs.options().refresh == Refresh::Nothing {
            let mut suspects = Vec::new();
            for provider in providers.iter_mut() {
                if !self.seems_complete(provider).await? {
                    suspects.push(provider);
                }
            }
            if !self.complete(suspects, warnings).await? {
                return Ok(());
            }
        }
        self.complete(providers.iter_mut().collect(), warnings)
            .await
            .map(drop)
    }

    /// Whether the entry has enough `h1:` hashes, going only by the packages that this machine has verified.
    async fn seems_complete(&self, provider: &PlannedProvider) -> Result<bool, Problems> {
        let sources = sources::allowed(self.inputs, &provider.target.address)?;
        let locked = &provider.entry.hashes;
        let mut unexplained: BTreeSet<_> = locked.iter().filter(|hash| hash.is_h1()).collect();
        let mut wanted = self.others.clone();
        wanted.push(Platform::current());
        let mut unknown = 0;
        for platform in &wanted {
            match self.remembered(&sources, provider, platform).await? {
                Some(h1) if !locked.contains(&h1) => return Ok(false),
                Some(h1) => drop(unexplained.remove(&h1)),
                None => unknown += 1,
            }
        }
        // An `h1:` may be that of a platform which is no longer listed.
        for platform in common_platforms() {
            if unknown > 0
                && let Some(h1) = self.remembered(&sources, provider, &platform).await?
            {
                unexplained.remove(&h1);
            }
        }
        Ok(unknown <= unexplained.len())
    }

    async fn remembered(
        &self,
        sources: &[Source],
        provider: &PlannedProvider,
        platform: &Platform,
    ) -> Result<Option<PackageHash>, Problems> {
        let target = target_for(provider, platform);
        for source in sources {
            if let Source::Server(server, known_as) = source {
                let key = release::key(self.inputs, server, known_as, &target);
                if let Some(verified) = release::stored(&self.inputs.cx, &key).await? {
                    return Ok(Some(verified.unzipped.h1));
                }
            }
        }
        Ok(None)
    }

    /// Whether any entry has gained a hash.
    async fn complete(
        &self,
        providers: Vec<&mut PlannedProvider>,
        warnings: &mut Vec<Warning>,
    ) -> Result<bool, Problems> {
        let mut fetches = Vec::new();
        for provider in &providers {
            fetches.push(self.fetch(provider));
        }
        let fetched = Problems::gather(join_all(fetches).await)?;
        let mut has_gained = false;
        for (provider, Fetched { gained, lacking }) in providers.into_iter().zip(fetched) {
            if !gained.is_empty() {
                provider.entry.hashes = entry::sorted(provider.entry.hashes.iter().chain(&gained));
                provider.is_incomplete = false;
                has_gained = true;
            }
            warnings.extend(lacking.into_iter().map(Warning::PlatformNotLocked));
        }
        Ok(has_gained)
    }

    /// A new entry must have every platform. One that stays does not stop its root for a hash that cannot be had.
    async fn fetch(&self, provider: &PlannedProvider) -> Result<Fetched, Problems> {
        let inputs = self.inputs;
        let sources = sources::allowed(inputs, &provider.target.address)?;
        let earlier = self.found.0.get(&provider.target.address);
        let earlier = earlier.filter(|entry| entry.version == provider.target.version);
        let locked = &earlier.unwrap_or(&provider.entry).hashes[..];
        let binding = match binds_every_platform(&sources, locked) {
            true => locked,
            false => &[],
        };

        let targets: Vec<_> = self
            .others
            .iter()
            .map(|platform| target_for(provider, platform))
            .collect();
        let mut packages = Vec::new();
        for target in &targets {
            packages.push(obtain::obtain(inputs, &sources, target, binding));
        }
        let packages = join_all(packages).await;

        let is_out_of_reach = |problem: &Problem| match &problem.cause {
            PlanError::Provider(cause) => matches!(cause, ProviderError::Unavailable { .. }),
            _ => inputs.options().is_offline,
        };
        let mut fetched = Fetched::default();
        for (target, package) in targets.into_iter().zip(packages) {
            match package {
                Ok(package) if provider.entry.hashes.contains(&package.h1) => {}
                Ok(package) => fetched
                    .gained
                    .extend(package.hashes.into_iter().chain([package.h1])),
                Err(problems) if earlier.is_some() && problems.iter().all(is_out_of_reach) => {
                    if inputs.options().is_offline {
                        inputs.reader.note_volatile();
                    }
                    fetched.lacking.push(target.to_string());
                }
                Err(problems) => {
                    return Err(
                        problems.about(format!("{target}, one of the project file's platforms"))
                    );
                }
            }
        }
        Ok(fetched)
    }
}

#[derive(Default)]
struct Fetched {
    gained: Vec<PackageHash>,
    /// The packages whose hashes cannot be had.
    lacking: Vec<String>,
}

fn target_for(provider: &PlannedProvider, platform: &Platform) -> Target {
    Target {
        platform: platform.clone(),
        ..provider.target.clone()
    }
}

/// A registry's signed list puts every platform's `zh:` in an entry, and a zip that was replaced since must not slip in
/// by its `h1:`. A mirror gives a `zh:` only beside its `h1:`, and a folder has none to compare.
fn binds_every_platform(sources: &[Source], locked: &[PackageHash]) -> bool {
    let known = locked.iter().filter(|hash| hash.is_known_scheme());
    let (h1, zh): (Vec<_>, Vec<_>) = known.partition(|hash| hash.is_h1());
    let is_server = |source: &Source| matches!(source, Source::Server(..));
    zh.len() > h1.len() && sources.iter().all(is_server)
}
