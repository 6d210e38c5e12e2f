//! A root's whole module tree, and what follows from it: the manifest, and the providers that it needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures_util::future::{join, join_all};

use super::decide::Trust;
use super::error::ModuleError;
use super::follow_lock::Locking;
use super::frame::Frame;
use super::lock::{self, ModuleLockPlan};
use super::planned::{ModuleInstallation, PlannedModule};
use super::portions::Apportioner;
use super::request::{ModulePolicy, ModuleRequest};
use super::resolve::{FolderChange, Resolution, Resolver};
use super::root_module::RootModule;
use super::shared_folders;
use super::walk::{Branch, Pass, Walk};
use crate::config::Files;
use crate::config::scope::ModuleScope;
use crate::config::test_file::TestFile;
use crate::format::manifest::{Manifest, ModuleRecord};
use crate::format::module_lock::ModuleLock;
use crate::model::diagnostic::Place;
use crate::model::secret_url::SecretUrl;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::providers::Needs;
use crate::plan::settings::Upgrade;
use crate::plan::warning::Warning;

#[derive(Default)]
pub(in crate::plan) struct Tree {
    pub modules: Vec<PlannedModule>,
    pub needs: Needs,
    pub installation: Option<ModuleInstallation>,
    pub lock: ModuleLockPlan,
    pub upgraded: Vec<String>,
    pub warnings: Vec<Warning>,
    pub problems: Problems,
}

pub(in crate::plan) async fn plan(
    inputs: &Inputs,
    root: &RootModule,
    request: &ModuleRequest,
) -> Tree {
    let failed = |problems| Tree {
        problems,
        ..Tree::default()
    };
    try_plan(inputs, root, request).await.unwrap_or_else(failed)
}

async fn try_plan(
    inputs: &Inputs,
    root: &RootModule,
    request: &ModuleRequest,
) -> Result<Tree, Problems> {
    let is_checked = request.policy != ModulePolicy::RepositoryOnly;
    let earlier = match is_checked && !request.ignores_installed {
        true => read_manifest(inputs)?,
        false => Manifest::default(),
    };
    let found_lock = match lock::read(inputs) {
        Err(_) if !is_checked => None,
        read => read?,
    };
    let gets_lock = request.creates_lock || inputs.reader.settings.project.locks_modules;
    let is_locked = is_checked && (found_lock.is_some() || gets_lock);
    let real_modules_dir = inputs.reader.resolve_links(&inputs.data_dir().modules())?;
    let resolver = Resolver {
        inputs,
        request,
        earlier: &earlier,
        real_modules_dir,
        locking: is_locked.then(|| Locking::new(inputs, found_lock.as_ref())),
        sparse_copies: Default::default(),
    };

    let installs = request.policy == ModulePolicy::Install;
    let tests = root.tests.as_deref().unwrap_or_default();
    let mut whole = walk_tree(&resolver, root).await;

    let sharing_folders = shared_folders::find(inputs, &whole.modules);
    let sharing_folders = sharing_folders.map_err(|problems| whole.problems.append(problems));

    let needs = needs(&whole.scopes, &root.scope, tests);
    let upgraded = whole
        .resolutions
        .iter()
        .flat_map(|resolution| resolution.upgraded.clone())
        .collect();
    let lock = plan_lock(inputs, found_lock, &mut whole, installs);
    let has_calls = !whole.resolutions.is_empty();
    let writes_manifest = installs && (has_calls || request.always_writes_manifest);
    let mut installation =
        writes_manifest.then(|| installation(earlier.clone(), whole.resolutions));
    if let Some(installation) = &mut installation {
        shared_folders::settle(inputs, &whole.modules, installation);
    }
    if has_calls && whole.problems.is_empty() && is_checked {
        let apportioner = Apportioner::new(
            &resolver,
            &whole.modules,
            tests,
            &sharing_folders.unwrap_or_default(),
        );
        let outcome = match &mut installation {
            Some(installation) => apportioner.apportion(installation).await,
            None if inputs.flags().skips_modules => apportioner.require_no_new_needs(),
            None => Ok(()),
        };
        whole.problems.append(outcome.err().unwrap_or_default());
    }
    Ok(Tree {
        modules: whole.modules,
        needs,
        installation,
        lock,
        upgraded,
        warnings: whole.warnings,
        problems: whole.problems,
    })
}

/// The tree is walked a second time if a local source leads into another call's package.
async fn walk_tree(resolver: &Resolver<'_>, root: &RootModule) -> Branch {
    let inputs = resolver.inputs;
    let installs = resolver.request.policy == ModulePolicy::Install;
    let upgrades = installs && inputs.options().upgrade == Upgrade::Everything;
    let frame = Frame {
        scope: root.scope.clone(),
        key: String::new(),
        location: inputs.reader.location("."),
        package_dir: None,
        trust: if upgrades { Trust::None } else { Trust::All },
        caller: None,
        depth: 0,
    };

    let tests = root.tests.as_deref().unwrap_or_default();
    let mut whole = walk_all(&Walk::new(resolver, Pass::First), &frame, tests).await;
    if whole.is_unfinished {
        whole = walk_all(&Walk::new(resolver, Pass::Last), &frame, tests).await;
    }
    whole
        .problems
        .append(root.tests.as_ref().err().cloned().unwrap_or_default());
    whole
}

/// Only a whole tree that may be installed can change the lock.
fn plan_lock(
    inputs: &Inputs,
    found: Option<ModuleLock>,
    whole: &mut Branch,
    installs: bool,
) -> ModuleLockPlan {
    let mut calls = BTreeMap::new();
    for resolution in &mut whole.resolutions {
        let call = resolution.locked.take();
        calls.extend(call.map(|call| (resolution.key.clone(), call)));
        whole.warnings.extend(resolution.warning.take());
    }
    let mut lock = ModuleLockPlan::decide(found, calls);
    if !installs || !whole.problems.is_empty() {
        lock.wanted = None;
    } else if inputs.flags().keeps_lock_file {
        whole.problems = lock.refuse_changes();
    }
    lock
}

async fn walk_all(walk: &Walk<'_>, root: &Frame<'_>, tests: &[TestFile]) -> Branch {
    let test_modules = tests.iter().flat_map(|file| &file.modules);
    let of_tests: Vec<_> = test_modules
        .map(|module| walk.test_module(root, module))
        .collect();
    let (mut whole, of_tests) = join(walk.enter(root, None, None), join_all(of_tests)).await;
    for mut branch in of_tests {
        if let Some(root) = whole.modules.first_mut() {
            root.unfollowed_calls.extend(branch.unfollowed.take());
        }
        whole.absorb(branch);
    }
    whole
}

fn read_manifest(inputs: &Inputs) -> Result<Manifest, Problems> {
    let path = inputs.data_dir().manifest();
    let bytes = inputs.reader.read(&path)?.unwrap_or_default();
    let parsed = Manifest::parse(&bytes, &inputs.dialect().registry());
    parsed.map_err(|cause| {
        Problems::from(ModuleError::InvalidManifest(cause)).at(|| Place::file(&path))
    })
}

/// As with the engines, the record of a call that is gone stays, unless a module above it was resolved anew.
fn installation(earlier: Manifest, resolutions: Vec<Resolution>) -> ModuleInstallation {
    let distrusted = resolutions
        .iter()
        .filter(|resolution| resolution.trust != Trust::All);
    let distrusted: BTreeSet<&str> = distrusted
        .map(|resolution| resolution.key.as_str())
        .collect();
    let is_below_distrusted = |key: &str| {
        key.match_indices('.')
            .any(|(at, _)| distrusted.contains(&key[..at]))
    };
    let mut manifest = earlier.clone();
    manifest.0.retain(|key, _| !is_below_distrusted(key));
    manifest.0.insert(
        String::new(),
        ModuleRecord {
            source: SecretUrl::default(),
            version: None,
            dir: ".".to_owned(),
        },
    );

    let mut installation = ModuleInstallation {
        earlier,
        manifest,
        packages: Default::default(),
        vacated: Default::default(),
        displaced: Default::default(),
        portions: Default::default(),
        fillings: Default::default(),
        copied: Default::default(),
    };
    for Resolution {
        key,
        record,
        folder,
        ..
    } in resolutions
    {
        match folder {
            FolderChange::None => {}
            FolderChange::Fill(content) => {
                installation.packages.insert(key.clone(), content);
            }
            FolderChange::Vacate => {
                installation.vacated.insert(key.clone());
            }
        }
        installation.manifest.0.insert(key, record);
    }
    installation
}

fn needs(scopes: &[Arc<ModuleScope>], root: &ModuleScope, tests: &[TestFile]) -> Needs {
    let mut needs = Needs::new();
    for scope in scopes {
        for (address, requirement) in &scope.module.requirements {
            let need = needs.entry(address.clone()).or_default();
            need.askers.push(scope.clone());
            need.constraints.extend(&requirement.constraints);
        }
    }
    for (name, constraints) in tests.iter().flat_map(|file| &file.providers) {
        let address = root.module.provider_named(name, root.context.dialect).ok();
        if let Some(address) = address.filter(|address| !address.is_built_in()) {
            needs
                .entry(address)
                .or_default()
                .constraints
                .extend(constraints);
        }
    }
    needs
}
