//! From a remote call to its package and its entry in the module lock.

use super::call::Wanted;
use super::error::ModuleError;
use super::fetch::{Fetched, route, select};
use super::imported;
use crate::format::module_lock::LockedModule;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::QueryError;
use crate::query::modules::{
    AtHand, Identified, LockedPackage, PackageOrigin, Route, Traced, trace_newest,
};

/// `None` for a local source, and for a registry's module without a version.
pub(super) fn origin(
    inputs: &Inputs,
    source: &ModuleSource,
    version: Option<&ModuleVersion>,
    route: &Route,
) -> Option<PackageOrigin> {
    match source {
        ModuleSource::Local(_) => None,
        ModuleSource::Remote(remote) => Some(PackageOrigin::Address(remote.package.clone())),
        ModuleSource::Registry { package, .. } => {
            let select = select(
                inputs,
                package,
                &ModuleConstraints::default(),
                route.clone(),
            );
            Some(PackageOrigin::Release(select.locate(version?)))
        }
    }
}

/// Exactly what `entry` names, or a failure.
pub(super) async fn identified(
    inputs: &Inputs,
    key: &str,
    source: &ModuleSource,
    entry: &LockedModule,
    at_hand: AtHand,
) -> Result<Identified, Problems> {
    let route = route(inputs, key).await;
    let imported = imported::as_locked(inputs, source, entry).await?;
    if let Some(imported) = &imported
        && imported.is_as_good_as_source(source, route.git.fingerprint())
    {
        return Ok(imported.found.clone());
    }
    let origin = origin(inputs, source, entry.version.as_ref(), &route);
    let package = LockedPackage {
        origin: origin.ok_or(ModuleError::VersionUnrecorded)?,
        route,
        id: entry.content.clone(),
        subdirectory: entry.subdirectory.clone(),
        at_hand,
    };
    match (inputs.cx.ask(package).await, imported) {
        (Ok(found), _) => Ok(found),
        (Err(_), Some(imported)) if inputs.options().is_offline => Ok(imported.found),
        // These name the locked value themselves.
        (Err(error @ QueryError::Module(_)), _) => Err(error.into()),
        (Err(error), _) => {
            let subject = format!("Module {key:?} from {source} at {entry}");
            Err(Problems::from(error).about(subject))
        }
    }
}

pub(super) async fn as_locked(
    inputs: &Inputs,
    wanted: &Wanted,
    entry: &LockedModule,
    at_hand: AtHand,
) -> Result<Fetched, Problems> {
    let found = identified(inputs, &wanted.key, &wanted.source, entry, at_hand).await?;
    Fetched::new(
        inputs,
        &wanted.key,
        &wanted.source,
        found.content(),
        &found.subdir,
        entry.version.clone(),
    )
}

/// What the source gives now. There is no entry for a folder on this machine.
pub(super) async fn afresh(
    inputs: &Inputs,
    wanted: &Wanted,
    constraints: &ModuleConstraints,
    is_upgrade: bool,
) -> Result<(Fetched, Option<LockedModule>), Problems> {
    let source = &wanted.source;
    let entry_for = |version, found: &Identified| LockedModule {
        source: source.to_string(),
        version,
        subdirectory: found.locked_subdir.clone(),
        content: found.id.clone(),
    };
    let (entry, at_hand) = match trace(inputs, wanted, constraints, is_upgrade).await {
        Ok((version, Traced::Package(found))) => {
            (entry_for(version, &found), AtHand::Traced(found))
        }
        Ok((version, Traced::Folder(content))) => {
            return Ok((
                Fetched::new(inputs, &wanted.key, source, content, "", version)?,
                None,
            ));
        }
        Err(problems) => {
            let imported = imported::as_chosen(inputs, source, constraints).await;
            let imported = imported.ok_or(problems)?;
            (
                entry_for(imported.version, &imported.found),
                AtHand::Nothing,
            )
        }
    };
    // Asking for it as it is now locked has the cache remember it so.
    let fetched = as_locked(inputs, wanted, &entry, at_hand).await?;
    Ok((fetched, Some(entry)))
}

async fn trace(
    inputs: &Inputs,
    wanted: &Wanted,
    constraints: &ModuleConstraints,
    is_upgrade: bool,
) -> Result<(Option<ModuleVersion>, Traced), Problems> {
    let route = route(inputs, &wanted.key).await;
    match &wanted.source {
        ModuleSource::Local(path) => Err(ModuleError::NoFolder(path.clone()).into()),
        ModuleSource::Remote(remote) => {
            let origin = PackageOrigin::Address(remote.package.clone());
            Ok((None, origin.trace(&inputs.cx, &route).await?))
        }
        ModuleSource::Registry { package, .. } => {
            let select = select(inputs, package, constraints, route);
            let asks_again = is_upgrade && !inputs.options().is_offline;
            let (version, traced) = trace_newest(&inputs.cx, select, asks_again).await?;
            Ok((Some(version), traced))
        }
    }
}
