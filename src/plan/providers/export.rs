//! `cache export`: the packages of a root's providers, for several platforms.

use std::sync::Arc;

use futures_util::future::{join, join_all};

use super::error::ProviderError;
use super::need::{Need, Needs};
use super::planned::ProviderContent;
use super::sources::{self, Source};
use super::{obtain, takeover, version};
use crate::format::export_index::ExportedProvider;
use crate::format::lock_file::LockFile;
use crate::model::package_hash::PackageHash;
use crate::model::provider::{Platform, ProviderAddress};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::providers::ImportFolder;
use crate::scheduler::Unkeyed;
use crate::source::provider_registry::Target;
use crate::store::package::Package;

pub type ProviderToExport = (ExportedProvider, Arc<Package>);

/// Each is held to the root's lock file, as init on that platform would hold it.
pub(in crate::plan) async fn providers_to_export(
    inputs: &Inputs,
    needs: &Needs,
    lock: &LockFile,
    platforms: &[Platform],
) -> Result<Vec<ProviderToExport>, Problems> {
    let mut providers = Vec::new();
    for (address, need) in needs {
        providers.push(async move {
            let packages = of_provider(inputs, address, need, lock, platforms).await;
            packages.map_err(|problems| need.locate(address, problems))
        });
    }
    // Only a state can need these, and mostly none does, so a package that cannot be had is no failure.
    let no_need = Need::default();
    let mut spare = Vec::new();
    for address in lock.0.keys().filter(|address| !needs.contains_key(address)) {
        if !takeover::is_foreign(address, inputs.dialect()) {
            spare.push(of_provider(inputs, address, &no_need, lock, platforms));
        }
    }
    let (providers, spare) = join(join_all(providers), join_all(spare)).await;
    let providers = Problems::gather(providers)?.into_iter();
    Ok(providers
        .chain(spare.into_iter().flatten())
        .flatten()
        .collect())
}

async fn of_provider(
    inputs: &Inputs,
    address: &ProviderAddress,
    need: &Need,
    lock: &LockFile,
    platforms: &[Platform],
) -> Result<Vec<ProviderToExport>, Problems> {
    let sources = &sources::allowed(inputs, address)?;
    let locked = takeover::locked_version(lock, address, inputs.dialect());
    let version = version::select(inputs, sources, address, need, locked).await?;
    let hashes = lock.0.get(address).map_or(&[][..], |entry| &entry.hashes);

    let mut packages = Vec::new();
    for platform in platforms {
        let target = Target {
            address: address.clone(),
            version: version.clone(),
            platform: platform.clone(),
        };
        let chosen_for = locked.is_none().then(|| need.constraints.to_string());
        packages.push(async move {
            let package = of_target(inputs, sources, &target, hashes, chosen_for).await;
            package.map_err(|problems| problems.about(&target))
        });
    }
    Problems::gather(join_all(packages).await)
}

async fn of_target(
    inputs: &Inputs,
    sources: &[Source],
    target: &Target,
    locked: &[PackageHash],
    chosen_for: Option<String>,
) -> Result<ProviderToExport, Problems> {
    let obtained = obtain::obtain(inputs, sources, target, locked).await?;
    let package = match obtained.content {
        Some(ProviderContent::Stored(package)) => package,
        Some(ProviderContent::Linked(folder)) => {
            let shown = folder.display().to_string();
            let import = ImportFolder {
                h1: obtained.h1,
                folder: Unkeyed(folder),
            };
            let package = inputs.cx.ask(import).await?;
            package.ok_or(ProviderError::MirroredFolderIsNoPackage(shown))?
        }
        None => return Err(sources::unavailable(sources, target).into()),
    };
    let exported = ExportedProvider {
        address: target.address.to_string(),
        chosen_for,
        version: target.version.to_string(),
        platform: target.platform.to_string(),
        package: package.id,
        zip_hashes: obtained.zip_hashes,
        vouched: obtained.hashes,
    };
    Ok((exported, package))
}
