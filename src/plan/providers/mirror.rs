//! `providers mirror`: which zips a mirror in the packed layout needs for a root.

use std::path::PathBuf;

use futures_util::future::join_all;

use super::need::{Need, Needs};
use super::sources::Source;
use super::{release, version};
use crate::format::lock_file::LockFile;
use crate::model::provider::{Platform, ProviderAddress};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::providers::MirrorZip;
use crate::source::filesystem_mirror::zip_name;
use crate::source::provider_registry::Target;

pub struct MirrorRequest {
    pub platforms: Vec<Platform>,
    pub folder: PathBuf,
    pub obeys_lock_file: bool,
}

pub(in crate::plan) async fn zips_to_mirror(
    inputs: &Inputs,
    needs: &Needs,
    lock: &LockFile,
    request: &MirrorRequest,
) -> (Vec<MirrorZip>, Problems) {
    let of_providers = needs
        .iter()
        .map(|(address, need)| zips_of(inputs, address, need, lock, request));
    let (zips, problems) = Problems::partition(join_all(of_providers).await);
    (zips.into_iter().flatten().collect(), problems)
}

async fn zips_of(
    inputs: &Inputs,
    address: &ProviderAddress,
    need: &Need,
    lock: &LockFile,
    request: &MirrorRequest,
) -> Result<Vec<MirrorZip>, Problems> {
    let locked = lock.0.get(address).map(|entry| &entry.version);
    let version = version::select(
        inputs,
        &[Source::registry(inputs, address)],
        address,
        need,
        locked,
    )
    .await;
    let version = version.map_err(|problems| need.locate(address, problems))?;
    let registry = inputs.registry(&address.host);
    let known_as = ProviderAddress {
        host: registry.host.clone(),
        ..address.clone()
    };
    let zip = |platform: &Platform| MirrorZip {
        registry: registry.clone(),
        target: Target {
            address: known_as.clone(),
            version: version.clone(),
            platform: platform.clone(),
        },
        rules: release::signing_rules(inputs, &known_as),
        path: request
            .folder
            .join(address.to_string())
            .join(zip_name(address, &version, platform)),
    };
    Ok(request.platforms.iter().map(zip).collect())
}
