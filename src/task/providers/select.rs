//! The select task for providers: the locked version, or the newest that all sources together offer.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::future::join_all;

use super::sources::{self, ProviderVersions, Source};
use crate::config::module::Requirement;
use crate::config::scope::ModuleScope;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::task::Context;
use crate::task::modules::walk::Need;
use crate::task::root::Root;

/// From the root's own installation methods.
pub async fn version_for(
    cx: &Context,
    root: &Root,
    address: &ProviderAddress,
    need: &Need,
    locked: Option<&ProviderVersion>,
) -> Result<ProviderVersion> {
    version(
        cx,
        &sources::allowed(cx, root, address)?,
        address,
        need,
        locked,
    )
    .await
}

pub(super) async fn version(
    cx: &Context,
    sources: &[Source],
    address: &ProviderAddress,
    need: &Need,
    locked: Option<&ProviderVersion>,
) -> Result<ProviderVersion> {
    let (name, constraints) = (address.short(), &need.constraints);
    match locked {
        Some(locked) if constraints.admits(locked) => return Ok(locked.clone()),
        Some(locked) => {
            let detail = format!(
                "The lock file selects {name} {locked}, but the configuration asks for \"{constraints}\".{}",
                askers(address, need)
            );
            let error =
                Diagnostic::error("Locked provider version is outside the constraints", detail);
            return Err(error.hint(format!(
                "run `tfinit init -upgrade={name}` to select another version"
            )));
        }
        None => {}
    }
    let versions = join_all(sources.iter().map(|source| listed(cx, source, address)))
        .await
        .into_iter()
        .collect::<Result<Vec<Vec<_>>>>()?
        .concat();
    constraints.newest(&versions).cloned().ok_or_else(|| match versions.iter().max() {
        None => Diagnostic::error(
            "Provider not found",
            format!("{name} was not found in any source ({}).", Source::describe(sources, address)),
        )
        .hint(
            "check its source in required_providers; each module needs its own entry for a provider outside hashicorp/",
        ),
        Some(newest) => {
            let detail = format!(
                "No version of {name} fits \"{constraints}\"; the newest is {newest}.{}",
                askers(address, need)
            );
            Diagnostic::error("No matching provider version", detail)
                .hint("loosen the constraints so that one version meets them all")
        }
    })
}

pub(super) async fn listed(
    cx: &Context,
    source: &Source,
    address: &ProviderAddress,
) -> Result<Vec<ProviderVersion>> {
    Ok(match source {
        Source::Folder(_, found) => found
            .iter()
            .map(|package| package.version.clone())
            .collect(),
        Source::Server(server) => {
            let listing = cx
                .spawn(ProviderVersions {
                    server: server.clone(),
                    address: address.clone(),
                })
                .await;
            listing
                .map_err(|error| error.about(address.short()))?
                .map(|listing| listing.versions.clone())
                .unwrap_or_default()
        }
    })
}

/// Who asks for what, where more than one module has a say.
fn askers(address: &ProviderAddress, need: &Need) -> String {
    const MOST: usize = 8;
    let line = |scope: &Arc<ModuleScope>| {
        let Requirement {
            constraints, site, ..
        } = scope.module.requirements.get(address)?;
        (!constraints.is_empty()).then(|| {
            format!(
                "\n{} asks for \"{constraints}\"",
                scope.module.file_path(&scope.dir, *site)
            )
        })
    };
    let lines: BTreeSet<_> = need.askers.iter().filter_map(line).collect();
    if lines.len() > 1 {
        lines.into_iter().take(MOST).collect()
    } else {
        String::new()
    }
}
