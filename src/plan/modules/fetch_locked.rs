//! From a remote call to its package and its entry in the module lock.

use super::call::Wanted;
use super::error::ModuleError;
use super::fetch::{Fetched, expand_subdir, route, select};
use crate::format::module_lock::LockedModule;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::modules::{
    AtHand, LockedPackage, ModuleContent, PackageOrigin, Route, Traced, trace_newest,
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
pub(super) async fn as_locked(
    inputs: &Inputs,
    wanted: &Wanted,
    entry: &LockedModule,
    at_hand: AtHand,
) -> Result<Fetched, Problems> {
    let route = route(inputs, &wanted.key).await;
    let origin = origin(inputs, &wanted.source, entry.version.as_ref(), &route);
    let package = LockedPackage {
        origin: origin.ok_or(ModuleError::VersionUnrecorded)?,
        route,
        id: entry.content.clone(),
        subdirectory: entry.subdirectory.clone(),
        at_hand,
    };
    let found = inputs.cx.ask(package).await.map_err(|error| {
        let (key, source) = (&wanted.key, &wanted.source);
        Problems::from(error).about(format_args!("Module {key:?} from {source} at {entry}"))
    })?;
    with_folder(
        inputs,
        wanted,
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
    let route = route(inputs, &wanted.key).await;
    let (version, traced) = match &wanted.source {
        ModuleSource::Local(path) => return Err(ModuleError::NoFolder(path.clone()).into()),
        ModuleSource::Remote(remote) => {
            let origin = PackageOrigin::Address(remote.package.clone());
            (None, origin.trace(&inputs.cx, &route).await?)
        }
        ModuleSource::Registry { package, .. } => {
            let select = select(inputs, package, constraints, route);
            let asks_again = is_upgrade && !inputs.options().is_offline;
            let (version, traced) = trace_newest(&inputs.cx, select, asks_again).await?;
            (Some(version), traced)
        }
    };
    let found = match traced {
        Traced::Package(found) => found,
        Traced::Folder(content) => {
            return Ok((with_folder(inputs, wanted, content, "", version)?, None));
        }
    };
    let entry = LockedModule {
        source: wanted.source.to_string(),
        version,
        subdirectory: found.locked_subdir.clone(),
        content: found.id.clone(),
    };
    // Asking for it as it is now locked has the cache remember it so.
    let fetched = as_locked(inputs, wanted, &entry, AtHand::Traced(found)).await?;
    Ok((fetched, Some(entry)))
}

/// `registry_subdir` is where the registry says that the module lies.
fn with_folder(
    inputs: &Inputs,
    wanted: &Wanted,
    content: ModuleContent,
    registry_subdir: &str,
    version: Option<ModuleVersion>,
) -> Result<Fetched, Problems> {
    let subdir = match &wanted.source {
        ModuleSource::Local(_) => String::new(),
        ModuleSource::Remote(remote) => {
            expand_subdir(inputs, &wanted.key, &content, &remote.subdir)?
        }
        ModuleSource::Registry { subdir, .. } => slash_path::join(registry_subdir, subdir),
    };
    Ok(Fetched {
        content,
        subdir,
        version,
    })
}
