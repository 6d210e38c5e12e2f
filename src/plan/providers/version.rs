//! A provider's version: the locked one, or the newest that all sources together offer.

use std::collections::BTreeMap;

use futures_util::future::join_all;

use super::error::ProviderError;
use super::imported;
use super::need::{Need, Needs};
use super::sources::{self, Source};
use super::takeover;
use crate::format::lock_file::LockFile;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::warning::Warning;
use crate::query::providers::{SelectProvider, VersionChoice};

pub(super) async fn select(
    inputs: &Inputs,
    sources: &[Source],
    address: &ProviderAddress,
    need: &Need,
    locked: Option<&ProviderVersion>,
) -> Result<ProviderVersion, Problems> {
    if let Some(locked) = locked.cloned() {
        return match need.constraints.admits(&locked) {
            true => Ok(locked),
            false => Err(ProviderError::LockedOutsideConstraints {
                demand: need.demand(address),
                locked,
            }
            .into()),
        };
    }
    let mut query = SelectProvider {
        servers: Vec::new(),
        on_disk: Vec::new(),
        address: address.clone(),
        constraints: need.constraints.clone(),
    };
    for source in sources {
        match source {
            Source::Server(server, known_as) => {
                query.servers.push((server.clone(), known_as.clone()))
            }
            Source::Folder(_, found) => query
                .on_disk
                .extend(found.iter().map(|package| package.version.clone())),
        }
    }
    let choice = inputs.cx.ask(query).await;
    if choice.is_err()
        && let Some(version) = imported::chosen_version(inputs, address, &need.constraints).await
    {
        return Ok(version);
    }
    let error = match choice.map_err(|error| Problems::from(error).about(address.short()))? {
        VersionChoice::Chosen(version) => return Ok(version),
        VersionChoice::NoneFits { newest } => ProviderError::NoMatchingVersion {
            demand: need.demand(address),
            newest,
        },
        VersionChoice::NoneOffered => ProviderError::NotFound {
            address: address.clone(),
            sources: sources::describe(sources),
        },
    };
    Err(error.into())
}

/// From the root's own installation methods.
pub(in crate::plan) async fn select_all(
    inputs: &Inputs,
    needs: &Needs,
    lock: &LockFile,
    warnings: &mut Vec<Warning>,
) -> Result<BTreeMap<ProviderAddress, ProviderVersion>, Problems> {
    warnings.extend(takeover::warnings(lock, needs.keys(), inputs.dialect()));
    let selections = needs.iter().map(|(address, need)| async move {
        let locked = takeover::locked_version(lock, address, inputs.dialect());
        let version = async {
            select(
                inputs,
                &sources::allowed(inputs, address)?,
                address,
                need,
                locked,
            )
            .await
        };
        let version = version
            .await
            .map_err(|problems| need.locate(address, problems))?;
        Ok((address.clone(), version))
    });
    Ok(Problems::gather(join_all(selections).await)?
        .into_iter()
        .collect())
}
