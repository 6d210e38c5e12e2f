//! `providers lock`: a lock file with hashes for several platforms.

use std::collections::BTreeSet;

use futures_util::future::join_all;

use super::error::ProviderError;
use super::need::{Need, Needs};
use super::sources::Source;
use super::{entry, obtain, takeover, version};
use crate::config::cli_config::Origin;
use crate::format::lock_file::{LockEntry, LockFile};
use crate::model::provider::{Platform, ProviderAddress};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::warning::Warning;
use crate::source::provider_registry::Target;

pub struct LockRequest {
    pub platforms: Vec<Platform>,
    /// As typed. Empty for all.
    pub providers: Vec<String>,
    /// Across a repository, not every root needs every named provider.
    pub allows_unneeded: bool,
    pub origin: Origin,
}

/// Entries that are not asked about stay as they are.
pub(in crate::plan) async fn lock_platforms(
    inputs: &Inputs,
    needs: &Needs,
    found: &LockFile,
    request: &LockRequest,
    warnings: &mut Vec<Warning>,
) -> Result<LockFile, Problems> {
    let named = named_providers(inputs, needs, request)?;
    let mut entries = Vec::new();
    for (address, need) in needs {
        if !named.is_empty() && !named.contains(address) {
            continue;
        }
        warnings.extend(takeover::warnings(
            found,
            std::iter::once(address),
            inputs.dialect(),
        ));
        entries.push(async move {
            let entry = entry_for(inputs, address, need, found, request).await;
            Ok((
                address.clone(),
                entry.map_err(|problems| need.locate(address, problems))?,
            ))
        });
    }
    let mut wanted = found.clone();
    wanted.0.extend(Problems::gather(join_all(entries).await)?);
    Ok(wanted)
}

/// Every entry keeps its version and its note of the constraints.
pub(in crate::plan) async fn lock_platforms_of_entries(
    inputs: &Inputs,
    found: &LockFile,
    request: &LockRequest,
) -> Result<LockFile, Problems> {
    let addresses = found.0.keys().cloned();
    let needs: Needs = addresses
        .map(|address| (address, Need::default()))
        .collect();
    let mut wanted = lock_platforms(inputs, &needs, found, request, &mut Vec::new()).await?;
    for (entry, earlier) in wanted.0.values_mut().zip(found.0.values()) {
        entry.constraints = earlier.constraints.clone();
    }
    Ok(wanted)
}

fn named_providers(
    inputs: &Inputs,
    needs: &Needs,
    request: &LockRequest,
) -> Result<BTreeSet<ProviderAddress>, ProviderError> {
    let parse = |typed: &String| match ProviderAddress::parse(typed, &inputs.dialect().registry()) {
        Ok(address) if request.allows_unneeded || needs.contains_key(&address) => Ok(address),
        Ok(address) => Err(ProviderError::NotRequired(address)),
        Err(cause) => Err(ProviderError::InvalidArgument {
            typed: typed.clone(),
            cause,
        }),
    };
    request.providers.iter().map(parse).collect()
}

async fn entry_for(
    inputs: &Inputs,
    address: &ProviderAddress,
    need: &Need,
    found: &LockFile,
    request: &LockRequest,
) -> Result<LockEntry, Problems> {
    let sources = &[Source::open(inputs, &request.origin, address)?];
    let locked = takeover::locked_version(found, address, inputs.dialect());
    let version = version::select(inputs, sources, address, need, locked).await?;
    let mut packages = Vec::new();
    for platform in &request.platforms {
        let target = Target {
            address: address.clone(),
            version: version.clone(),
            platform: platform.clone(),
        };
        // The old hashes are not checked: adding a platform is the whole point.
        packages.push(async move {
            obtain::obtain(inputs, sources, &target, &[])
                .await
                .map_err(|problems| problems.about(&target))
        });
    }
    let obtained = Problems::gather(join_all(packages).await)?;
    let gained = obtained
        .iter()
        .flat_map(|package| package.hashes.iter().chain([&package.h1]));
    let earlier = found
        .0
        .get(address)
        .into_iter()
        .flat_map(|entry| &entry.hashes);
    Ok(LockEntry {
        version,
        constraints: need.constraints.clone(),
        hashes: entry::sorted(gained.chain(earlier)),
    })
}
