//! Calls whose keys differ only in case. On a disk that ignores case they have one folder.

use std::collections::{BTreeMap, BTreeSet};

use super::error::ModuleError;
use super::planned::{ModuleInstallation, PlannedModule};
use crate::model::module_source::ModuleSource;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::store::case::{Case, folded};

/// The keys of the packages that share a folder with another call's.
///
/// The engines write one package over the other and go on, so that is refused unless it is the same package.
pub(super) fn find(
    inputs: &Inputs,
    modules: &[PlannedModule],
) -> Result<BTreeSet<String>, Problems> {
    let mut by_folder = BTreeMap::new();
    let mut shared = BTreeSet::new();
    for module in modules {
        let Some(package) = package_of(module) else {
            continue;
        };
        let first = *by_folder
            .entry(folded(module.key.as_bytes()))
            .or_insert(module);
        if first.key == module.key || inputs.case() == Case::Matters {
            continue;
        }
        let keys = [first.key.clone(), module.key.clone()];
        let is_same = |other: &ModuleSource| other.has_same_package(package);
        if !package_of(first).is_some_and(is_same) || first.version != module.version {
            return Err(ModuleError::SharedFolder(keys).into());
        }
        shared.extend(keys);
    }
    Ok(shared)
}

fn package_of(module: &PlannedModule) -> Option<&ModuleSource> {
    let (_, source) = module.call.as_ref()?;
    Some(source).filter(|source| !matches!(source, ModuleSource::Local(_)))
}

/// Keeps a local call from removing its namesake's package, and drops the records of calls that are gone and whose
/// folder now gets something else.
pub(super) fn settle(
    inputs: &Inputs,
    modules: &[PlannedModule],
    installation: &mut ModuleInstallation,
) {
    let fold = |key: &String| folded(key.as_bytes());
    let packages = modules.iter().filter(|module| package_of(module).is_some());
    let in_use: BTreeSet<_> = packages.map(|module| fold(&module.key)).collect();
    let is_in_use = |key: &String| in_use.contains(&fold(key)) && inputs.case() == Case::Ignored;
    installation.vacated.retain(|key| !is_in_use(key));

    let changed = installation.packages.keys().chain(&installation.vacated);
    let changed: BTreeSet<_> = changed.map(fold).collect();
    let called: BTreeSet<_> = modules.iter().map(|module| &module.key).collect();
    for key in installation.earlier.0.keys() {
        if !called.contains(key) && changed.contains(&fold(key)) && inputs.case() == Case::Ignored {
            let below = format!("{key}.");
            let records = &mut installation.manifest.0;
            records.retain(|other, _| other != key && !other.starts_with(&below));
            installation.displaced.insert(key.clone());
        }
    }
}
