//! What a root should hold. It is plain data, and all that commands and `apply` see of planning.

use std::collections::{BTreeMap, BTreeSet};

use super::backend::BackendPlan;
use super::engine::OwnEvidence;
use super::modules::{ModuleInstallation, ModuleLockPlan, PlannedModule};
use super::problem::Problems;
use super::providers::PlannedProvider;
use super::reader::Reads;
use super::root::Root;
use super::warning::Warning;
use crate::format::lock_file::LockFile;
use crate::model::package_name::PackageName;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::source::engine::Engine;

/// A plan may be partial: like the engines, init keeps what it could install before a problem stopped it.
pub struct RootPlan {
    pub root: Root,
    /// `None` if it could not be told.
    pub engine: Option<Engine>,
    pub engine_evidence: OwnEvidence,
    /// The root module's `required_version` settings.
    pub required_versions: Vec<String>,
    /// The folder has no configuration.
    pub is_empty: bool,
    /// The tree, with the root first and each module ahead of those that it calls.
    pub modules: Vec<PlannedModule>,
    /// `None` if the installed modules and their manifest are to be left alone.
    pub installation: Option<ModuleInstallation>,
    pub module_lock: ModuleLockPlan,
    /// The version of each provider, for commands that install none.
    pub selected: BTreeMap<ProviderAddress, ProviderVersion>,
    pub providers: Vec<PlannedProvider>,
    /// The folders that later commands take providers from. `None` leaves their list alone.
    pub plugin_dirs: Option<Vec<String>>,
    pub backend: BackendPlan,
    pub lock_file: LockFilePlan,
    /// The `-upgrade=ADDRESS` values that had a use here.
    pub upgraded: BTreeSet<String>,
    /// Every stage of init was planned, so a root that holds all this needs no work.
    pub is_whole: bool,
    pub warnings: Vec<Warning>,
    pub problems: Problems,
    pub reads: Reads,
}

#[derive(Default)]
pub struct LockFilePlan {
    /// `None` if there is no such file.
    pub found_bytes: Option<Vec<u8>>,
    pub found: LockFile,
    /// `None` if the file is to stay as it is.
    pub wanted: Option<LockFile>,
}

impl RootPlan {
    pub fn new(root: Root) -> Self {
        Self {
            root,
            engine: None,
            engine_evidence: OwnEvidence::Nothing,
            required_versions: Vec::new(),
            is_empty: false,
            modules: Vec::new(),
            installation: None,
            module_lock: ModuleLockPlan::default(),
            selected: BTreeMap::new(),
            providers: Vec::new(),
            plugin_dirs: None,
            backend: BackendPlan::default(),
            lock_file: LockFilePlan::default(),
            upgraded: BTreeSet::new(),
            is_whole: false,
            warnings: Vec::new(),
            problems: Problems::default(),
            reads: Reads::default(),
        }
    }

    /// The addresses of its providers and module packages, as `-upgrade=ADDRESS` takes them.
    pub fn upgradable(&self) -> BTreeSet<String> {
        let providers = self
            .providers
            .iter()
            .map(|provider| provider.target.address.short());
        let calls = self
            .modules
            .iter()
            .filter_map(|module| module.call.as_ref());
        let packages = calls.filter_map(|(_, source)| Some(PackageName::of(source)?.to_string()));
        providers.chain(packages).collect()
    }
}
