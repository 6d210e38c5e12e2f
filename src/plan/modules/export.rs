//! `cache export`: the packages of a root's remote calls.

use std::sync::Arc;

use futures_util::future::join_all;

use super::error::ModuleError;
use super::fetch::route;
use super::fetch_locked;
use super::lock::{LockedCall, ModuleLockPlan};
use crate::format::export_index::ExportedModule;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::modules::AtHand;
use crate::store::package::Package;

pub type ModuleToExport = (ExportedModule, Arc<Package>);

/// The modules must have been planned as for a lock, which need not exist.
pub(in crate::plan) async fn modules_to_export(
    inputs: &Inputs,
    lock: &ModuleLockPlan,
) -> Result<Vec<ModuleToExport>, Problems> {
    let mut modules = Vec::new();
    for (key, call) in &lock.calls {
        modules.push(to_export(inputs, key, call, lock.has_entry_of(key)));
    }
    Problems::gather(join_all(modules).await)
}

async fn to_export(
    inputs: &Inputs,
    key: &str,
    call: &LockedCall,
    is_locked: bool,
) -> Result<ModuleToExport, Problems> {
    let LockedCall { source, entry, .. } = call;
    if !is_locked && source.masks_more_than_credentials() {
        let problems = Problems::from(ModuleError::NotExportable);
        return Err(problems.about_call(key, source));
    }
    let found = fetch_locked::identified(inputs, key, source, entry, AtHand::Nothing).await?;
    let exported = ExportedModule {
        address: source.without_subdir(),
        chosen_for: (!is_locked).then(|| call.constraints.to_string()),
        version: entry.version.as_ref().map(ToString::to_string),
        content: found.id,
        locked_subdir: found.locked_subdir,
        subdir: found.subdir,
        package: found.package.id,
        git_settings: match entry.content.commit() {
            Some(_) => route(inputs, key).await.git.fingerprint(),
            None => None,
        },
    };
    Ok((exported, found.package))
}
