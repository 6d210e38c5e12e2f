//! Takes one root through the stages of planning. A command picks the stages that it needs.
//!
//! A stage does nothing after an earlier one has met a problem, or in a folder without configuration.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::backend::{self, BackendRequest, HandOver, KnownState};
use super::engine::{self, Inquiry, OwnEvidence};
use super::inputs::Inputs;
use super::lock_file;
use super::modules::{self, ModuleRequest, ModuleToExport, MovedTag, RootModule};
use super::problem::{Problems, RootError};
use super::providers::{self, LockRequest, MirrorRequest, Need, NeededBy, Needs, ProviderToExport};
use super::reader::{ParsedFolder, Reader};
use super::root_plan::RootPlan;
use super::unknown_engine;
use super::warning::Warning;
use crate::config::scope::ModuleScope;
use crate::config::{Files, expression};
use crate::format::lock_file::{LockFile, NAME as LOCK_FILE};
use crate::model::diagnostic::Place;
use crate::model::engine::{Age, Flavor};
use crate::model::provider::{Platform, ProviderAddress};
use crate::query::Context;
use crate::query::providers::MirrorZip;
use crate::source::engine::Engine;

pub struct Planner {
    reader: Arc<Reader>,
    plan: RootPlan,
    /// `None` if the engine or the root's own folder could not be read.
    opened: Option<Opened>,
}

struct Opened {
    inputs: Inputs,
    folder: ParsedFolder,
    /// Only a stage that needs the lock file reports what is wrong with it.
    lock_file_problems: Problems,
    /// `None` until the root's own module has been found sound.
    scope: Option<Arc<ModuleScope>>,
    /// `None` until the whole module tree is known.
    needs: Option<Needs>,
}

impl Planner {
    /// Finds the root's engine, and reads its own folder and its lock file.
    pub async fn open(cx: &Context, reader: Reader, inquiry: Inquiry) -> Self {
        let plan = RootPlan::new(reader.root.clone());
        let mut planner = Self {
            reader: Arc::new(reader),
            plan,
            opened: None,
        };
        match planner.try_open(cx, inquiry).await {
            Ok(opened) => planner.opened = Some(opened),
            Err(problems) => planner.plan.problems = problems,
        }
        planner
    }

    async fn try_open(&mut self, cx: &Context, inquiry: Inquiry) -> Result<Opened, Problems> {
        let lock_bytes = self.reader.read(LOCK_FILE);
        self.plan.lock_file.found_bytes = lock_bytes.clone().unwrap_or_default();
        let engine = self.find_engine(cx, inquiry).await?;
        self.plan.engine = Some(engine.clone());
        self.plan.warnings.extend(unknown_engine::notice(&engine));

        let inputs = Inputs {
            cx: cx.clone(),
            reader: self.reader.clone(),
            engine,
            backend_host: None,
        };
        if inputs.options().migrates_under_json && inputs.dialect().refuses_migration_under_json {
            return Err(RootError::MigrationUnderJson.into());
        }
        let folder = inputs.parse(".").await?;
        let parse_lock_file = || -> Result<LockFile, Problems> {
            let bytes = lock_bytes?.unwrap_or_default();
            let found = LockFile::parse(&bytes, inputs.dialect(), expression::constant)?;
            for address in found.0.keys() {
                let checked = inputs.engine.check_namespace(&address.namespace);
                checked.map_err(|error| Problems::from(error).at(|| Place::file(LOCK_FILE)))?;
            }
            Ok(found)
        };
        let lock_file = parse_lock_file().map(|found| self.plan.lock_file.found = found);
        Ok(Opened {
            inputs,
            folder,
            lock_file_problems: lock_file.err().unwrap_or_default(),
            scope: None,
            needs: None,
        })
    }

    async fn find_engine(&mut self, cx: &Context, inquiry: Inquiry) -> Result<Engine, Problems> {
        let reader = &self.reader;
        let engines = &reader.settings.engines;
        let listing = reader.folder(".", engines.forced_flavor().unwrap_or(Flavor::Terraform));
        let lock_bytes = self.plan.lock_file.found_bytes.as_deref();
        self.plan.engine_evidence = OwnEvidence::of(&listing.names, lock_bytes.unwrap_or_default());
        let choice = engines.choose(&reader.root.path, self.plan.engine_evidence);
        self.plan.warnings.extend(choice.warning.clone());

        let assumed = Engine::assumed(choice.flavor, choice.binary.clone());
        if inquiry == Inquiry::FlavorOnly && !choice.is_guess {
            return Ok(assumed);
        }
        let folder = reader.parse(cx, ".", assumed.grammar()).await?;
        let required = folder.summary.module.required_versions.iter();
        self.plan.required_versions = required
            .map(|(constraints, _)| constraints.to_string())
            .collect();
        Ok(engine::identify(
            cx,
            engines,
            &reader.root,
            &choice,
            &self.plan.required_versions,
        )
        .await?)
    }

    /// What has been decided so far.
    pub fn plan(&self) -> &RootPlan {
        &self.plan
    }

    pub(super) fn inputs(&self) -> Result<&Inputs, Problems> {
        let inputs = self.opened.as_ref().map(|opened| &opened.inputs);
        inputs.ok_or_else(|| self.plan.problems.clone())
    }

    /// `None` unless the whole module tree is known.
    pub(super) fn needs(&self) -> Option<&Needs> {
        self.opened.as_ref()?.needs.as_ref()
    }

    /// The provider lock file as it was found, unless it is damaged.
    pub(super) fn lock_file(&self) -> Result<&LockFile, Problems> {
        let opened = self.opened.as_ref();
        let problems = opened.map_or(&self.plan.problems, |opened| &opened.lock_file_problems);
        problems.clone().into_result()?;
        Ok(&self.plan.lock_file.found)
    }

    /// It needs only the modules to be planned, and asks no backend.
    pub fn known_state(&self) -> Option<KnownState> {
        let opened = self.opened.as_ref()?;
        let request = BackendRequest {
            inputs: &opened.inputs,
            scope: opened.scope.as_ref()?,
            spare: &BTreeSet::new(),
        };
        backend::known_state(request, self.plan.backend.state.as_ref())
    }

    pub fn finish(mut self) -> RootPlan {
        self.plan.reads = self.reader.take_reads();
        self.plan
    }

    /// False if the root's engine is so old that it could not use what tfinit installs.
    pub fn can_install(&self) -> bool {
        self.opened.as_ref().is_none_or(|opened| {
            opened.inputs.dialect().normalises_sources
                || opened.folder.summary.module.files.is_empty()
        })
    }

    /// As `can_install`, for a command that hands nothing over. The plan then has the problem.
    pub fn require_installing(&mut self) -> bool {
        if let Some(engine) = self.plan.engine.as_ref().filter(|_| !self.can_install()) {
            self.plan.problems = RootError::ModulesNeedEngine(engine.to_string()).into();
        }
        self.can_install()
    }

    /// Starts the downloads that the lock file and the root's own module foretell, ahead of the module tree.
    pub fn prefetch_providers(&self) {
        if let Some(opened) = self
            .opened
            .as_ref()
            .filter(|opened| opened.lock_file_problems.is_empty())
        {
            providers::prefetch(
                &opened.inputs,
                &opened.folder.summary.module,
                &self.plan.lock_file.found,
            );
        }
    }

    pub async fn plan_modules(&mut self, request: &ModuleRequest) {
        let Some(opened) = &mut self.opened else {
            return;
        };
        let plan = &mut self.plan;
        let root = match RootModule::read(
            &opened.inputs,
            &opened.folder,
            request.policy,
            &mut plan.warnings,
        ) {
            Ok(Some(root)) => root,
            Ok(None) => return plan.is_empty = true,
            Err(problems) => return plan.problems.append(problems),
        };
        opened.inputs.backend_host = backend::host_behind_alias(&opened.inputs, &root.scope);
        let tree = modules::plan(&opened.inputs, &root, request).await;
        plan.modules = tree.modules;
        plan.module_lock = tree.lock;
        plan.warnings.extend(tree.warnings);
        plan.upgraded.extend(tree.upgraded);
        if tree.problems.is_empty() {
            plan.installation = tree.installation;
            opened.needs = Some(tree.needs);
        }
        opened.scope = Some(root.scope);
        plan.problems.append(tree.problems);
    }

    /// Asks the sources of the locked modules, which init never does. It needs the modules to be planned.
    pub(super) async fn moved_tags(&self) -> (Vec<MovedTag>, Problems) {
        match &self.opened {
            Some(opened) => modules::moved_tags(&opened.inputs, &self.plan.module_lock).await,
            None => Default::default(),
        }
    }

    /// The stage's inputs, if all that a stage about providers builds on is sound.
    fn provider_stage(&mut self) -> Option<Stage<'_>> {
        let opened = self
            .opened
            .as_ref()
            .filter(|_| self.plan.problems.is_empty())?;
        let (scope, needs) = opened.scope.as_ref().zip(opened.needs.as_ref())?;
        self.plan.problems.append(opened.lock_file_problems.clone());
        let plan = Some(&mut self.plan).filter(|plan| plan.problems.is_empty())?;
        Some(Stage {
            inputs: &opened.inputs,
            scope,
            needs,
            plan,
        })
    }

    /// The rest of init.
    pub async fn plan_providers_and_backend(&mut self) {
        if self.can_install()
            && !unknown_engine::has_unknown_parts(&self.plan)
            && let Some(mut stage) = self.provider_stage()
        {
            match stage.providers_and_backend().await {
                Ok(()) => stage.plan.is_whole = true,
                Err(problems) => stage.plan.problems.append(problems),
            }
        }
        if let Some(opened) = self.opened.as_ref().filter(|_| !self.plan.is_empty) {
            unknown_engine::hand_over_the_rest(
                &opened.inputs,
                &mut self.plan,
                opened.needs.is_some(),
            );
        }
    }

    /// Chooses the providers' versions, and gets no package.
    pub async fn select_providers(&mut self) {
        let Some(Stage {
            inputs,
            needs,
            plan,
            ..
        }) = self.provider_stage()
        else {
            return;
        };
        match providers::select_all(inputs, needs, &plan.lock_file.found, &mut plan.warnings).await
        {
            Ok(selected) => plan.selected = selected,
            Err(problems) => plan.problems.append(problems),
        }
    }

    /// A lock file with the hashes of several platforms.
    pub async fn plan_platform_hashes(&mut self, request: &LockRequest) {
        if self.plan.is_empty && request.allows_unneeded {
            return self.plan_hashes_of_entries(request).await;
        }
        let Some(Stage {
            inputs,
            needs,
            plan,
            ..
        }) = self.provider_stage()
        else {
            return;
        };
        let found = &plan.lock_file.found;
        match providers::lock_platforms(inputs, needs, found, request, &mut plan.warnings).await {
            Ok(wanted) => {
                plan.warnings
                    .extend(lock_file::moved(found, &wanted, inputs.engine.flavor));
                plan.lock_file.wanted = Some(wanted);
            }
            Err(problems) => plan.problems.append(problems),
        }
    }

    /// For a lock file without configuration, as in a Terragrunt unit. Its entries say what is needed.
    async fn plan_hashes_of_entries(&mut self, request: &LockRequest) {
        let Some(opened) = &self.opened else {
            return;
        };
        let plan = &mut self.plan;
        plan.is_empty = false;
        if !opened.lock_file_problems.is_empty() {
            return plan.problems.append(opened.lock_file_problems.clone());
        }
        let found = &plan.lock_file.found;
        match providers::lock_platforms_of_entries(&opened.inputs, found, request).await {
            Ok(wanted) => plan.lock_file.wanted = found.differs_from(&wanted).then_some(wanted),
            Err(problems) => plan.problems.append(problems),
        }
    }

    /// All that init needs on these platforms. The modules must have been planned as for a lock.
    pub async fn plan_export(
        &mut self,
        platforms: &[Platform],
    ) -> (Vec<ModuleToExport>, Vec<ProviderToExport>) {
        let Some(Stage {
            inputs,
            needs,
            plan,
            ..
        }) = self.provider_stage()
        else {
            return Default::default();
        };
        let modules = modules::modules_to_export(inputs, &plan.module_lock).await;
        let found = &plan.lock_file.found;
        let providers = providers::providers_to_export(inputs, needs, found, platforms).await;
        let modules = modules.map_err(|problems| plan.problems.append(problems));
        let providers = providers.map_err(|problems| plan.problems.append(problems));
        (modules.unwrap_or_default(), providers.unwrap_or_default())
    }

    /// The zips that a mirror needs for this root.
    pub async fn plan_mirror(&mut self, request: &MirrorRequest) -> Vec<MirrorZip> {
        if let Some(opened) = self.opened.as_mut().filter(|_| !request.obeys_lock_file) {
            opened.lock_file_problems = Problems::default();
            self.plan.lock_file.found = LockFile::default();
        }
        let Some(Stage {
            inputs,
            needs,
            plan,
            ..
        }) = self.provider_stage()
        else {
            return Vec::new();
        };
        let (zips, problems) =
            providers::zips_to_mirror(inputs, needs, &plan.lock_file.found, request).await;
        plan.problems.append(problems);
        zips
    }
}

struct Stage<'a> {
    inputs: &'a Inputs,
    scope: &'a ModuleScope,
    needs: &'a Needs,
    plan: &'a mut RootPlan,
}

impl Stage<'_> {
    /// In the engines' order: the configuration's providers, the backend, the state's providers, the lock file.
    async fn providers_and_backend(&mut self) -> Result<(), Problems> {
        let inputs = self.inputs;
        self.note_installation_settings();
        self.add_providers(self.needs, NeededBy::Configuration)
            .await?;

        let found = &self.plan.lock_file.found;
        let spare = lock_file::spare_entries(found, self.needs.keys(), inputs.dialect());
        let request = BackendRequest {
            inputs,
            scope: self.scope,
            spare: &spare,
        };
        let in_state = if inputs.engine.age() == Age::Older {
            self.plan.backend.hand_over = Some(HandOver::OlderEngine);
            BTreeSet::new()
        } else {
            backend::plan(request, &mut self.plan.backend, &mut self.plan.warnings).await?
        };
        self.add_providers(&self.needs_of_state(&in_state), NeededBy::State)
            .await?;

        // With the lock file in place the engine fetches nothing again, and it drops what the state does not need.
        let mut kept = if self.plan.backend.hand_over.is_some() {
            spare
        } else {
            BTreeSet::new()
        };
        if inputs.dialect().keeps_overridden_entries {
            let is_needed = |address: &&ProviderAddress| {
                self.needs.contains_key(address) || in_state.contains(address)
            };
            kept.extend(inputs.cli().dev_overrides.keys().filter(is_needed).cloned());
        }
        let plan = &mut *self.plan;
        let found = &plan.lock_file.found;
        let mut wanted = lock_file::assemble(&plan.providers, found, &kept);
        if let Some(platforms) = providers::ProjectPlatforms::new(inputs, found) {
            let is_written = found.differs_from(&wanted);
            let added = platforms
                .add_to(&mut plan.providers, is_written, &mut plan.warnings)
                .await;
            added.inspect_err(|_| plan.backend.hand_over = None)?;
            wanted = lock_file::assemble(&plan.providers, found, &kept);
        }
        let decided = lock_file::decide(
            &plan.lock_file.found,
            wanted,
            inputs.flags().keeps_lock_file,
            &mut plan.warnings,
        );
        plan.lock_file.wanted = decided.inspect_err(|_| plan.backend.hand_over = None)?;
        if let Some(wanted) = &plan.lock_file.wanted {
            // The file that spoke for the other engine is about to be rewritten.
            if plan.engine_evidence == OwnEvidence::TofuLockFile
                && inputs.engine.flavor == Flavor::Terraform
            {
                inputs.reader.note_volatile();
            }
            plan.warnings.extend(lock_file::moved(
                &plan.lock_file.found,
                wanted,
                inputs.engine.flavor,
            ));
            plan.warnings.extend(
                lock_file::incomplete(&plan.providers).filter(|_| plan.backend.hand_over.is_none()),
            );
        }
        Ok(())
    }

    fn note_installation_settings(&mut self) {
        let overrides = self.inputs.cli().dev_overrides.iter();
        let listed: Vec<_> = overrides
            .map(|(address, folder)| format!("{} in {folder}", address.short()))
            .collect();
        if !listed.is_empty() {
            self.plan
                .warnings
                .push(Warning::DevelopmentOverrides(listed));
        }
        self.plan.plugin_dirs = match &self.inputs.flags().plugin_dirs[..] {
            [] => None,
            [only] if only.is_empty() => Some(Vec::new()),
            folders => Some(folders.to_vec()),
        };
    }

    /// Like the engines, this keeps what can be installed even if another provider fails.
    async fn add_providers(&mut self, needs: &Needs, needed_by: NeededBy) -> Result<(), Problems> {
        let resolved =
            providers::resolve_all(self.inputs, needs, &self.plan.lock_file.found, needed_by).await;
        self.plan.providers.extend(resolved.providers);
        self.plan.warnings.extend(resolved.warnings);
        self.plan.upgraded.extend(resolved.upgraded);
        resolved.problems.into_result()
    }

    fn needs_of_state(&self, in_state: &BTreeSet<ProviderAddress>) -> Needs {
        let is_extra =
            |address: &ProviderAddress| !address.is_built_in() && !self.needs.contains_key(address);
        let extra = in_state.iter().filter(|address| is_extra(address));
        let as_followed = extra.map(|address| providers::successor(address, self.inputs.dialect()));
        as_followed
            .filter(is_extra)
            .map(|address| (address, Need::default()))
            .collect::<BTreeMap<_, _>>()
    }
}
