//! Decides which of the things in a root's data folder it still uses. Whatever is in doubt is in use.

use std::collections::{BTreeMap, BTreeSet};

use super::inputs::Inputs;
use super::modules::{PlannedModule, test_folder};
use super::planner::Planner;
use super::problem::{Problems, RootError};
use crate::model::module_source::ModuleSource;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::model::slash_path;
use crate::store::observation::{self, Names};

pub struct InUse {
    /// In lower case: on some filesystems a call that was renamed to another case keeps its folder.
    module_folders: BTreeSet<String>,
    /// How the keys of test modules start in each folder that `-test-directory` could name in another run.
    other_tests: Vec<String>,
    /// The engines want every locked provider installed, even one that only the state needs.
    locked: BTreeMap<ProviderAddress, ProviderVersion>,
    required: BTreeSet<ProviderAddress>,
}

impl InUse {
    /// For a planner that has planned the installed modules. `None` for a folder without configuration.
    pub fn of(planner: &Planner) -> Result<Option<Self>, Problems> {
        let plan = planner.plan();
        plan.problems.clone().into_result()?;
        if let Some(engine) = plan.engine.as_ref().filter(|_| planner.has_unknown_parts()) {
            return Err(RootError::UnknownParts(engine.to_string()).into());
        }
        let (inputs, Some(needs)) = (planner.inputs()?, planner.needs()) else {
            return Ok(None);
        };
        let locked = planner.lock_file()?.0.iter();
        Ok(Some(Self {
            module_folders: module_folders(inputs, &plan.modules)?,
            other_tests: other_tests(inputs)?,
            locked: locked
                .map(|(address, entry)| (address.clone(), entry.version.clone()))
                .collect(),
            required: needs.keys().cloned().collect(),
        }))
    }

    /// `name` is that of an entry in the modules' folder.
    pub fn has_module(&self, name: &str) -> bool {
        self.module_folders.contains(&name.to_lowercase())
            || self.other_tests.iter().any(|start| name.starts_with(start))
    }

    /// Without a lock entry, any version of a required provider may be the one that init selects.
    pub fn has_provider(&self, address: &ProviderAddress, version: &ProviderVersion) -> bool {
        match self.locked.get(address) {
            Some(locked) => locked == version,
            None => self.required.contains(address),
        }
    }
}

/// Each package's own folder, and those that local sources lead into.
fn module_folders(
    inputs: &Inputs,
    modules: &[PlannedModule],
) -> Result<BTreeSet<String>, Problems> {
    let root = &inputs.reader.root;
    let top = inputs.data_dir().modules();
    let real_top = inputs.reader.resolve_links(&top)?;
    let tops = [top, real_top].map(|top| slash_path::from_native(&root.on_disk(&top)));
    let mut names = BTreeSet::new();
    for module in modules {
        if !matches!(module.call, None | Some((_, ModuleSource::Local(_)))) {
            names.insert(module.key.to_lowercase());
        }
        let dir = slash_path::from_native(&root.on_disk(&module.dir));
        let within = tops.iter().filter_map(|top| slash_path::below(&dir, top));
        names.extend(within.filter_map(|path| Some(path.split('/').next()?.to_lowercase())));
    }
    Ok(names)
}

fn other_tests(inputs: &Inputs) -> Result<Vec<String>, Problems> {
    let reader = &inputs.reader;
    let planned = test_folder(inputs);
    let names = observation::list(&reader.root.path, Names::All)?.names;
    let folders = names.into_iter().flatten();
    Ok(folders
        .filter(|name| *name != planned && reader.peek_is_folder(name))
        .map(|name| format!("test.{name}."))
        .collect())
}
