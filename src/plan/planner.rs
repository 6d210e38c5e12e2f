//! Takes one root through the stages of planning. A command picks the stages that it needs.
//!
//! A stage does nothing after an earlier one has met a problem, or in a folder without configuration.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::backend::{self, BackendRequest, KnownState};
use super::engine::{self, Inquiry, OwnEvidence};
use super::inputs::Inputs;
use super::lock_file;
use super::modules::{self, ModuleRequest, ModuleToExport, MovedTag, RootModule};
use super::problem::{Problems, RootError};
use super::provider_stage::ProviderStage;
use super::providers::{self, LockRequest, MirrorRequest, Needs, ProviderToExport};
use super::reader::{ParsedFolder, Reader};
use super::root_plan::RootPlan;
use super::unknown_engine;
use crate::config::Files;
use crate::config::scope::ModuleScope;
use crate::format::lock_file::{LockFile, NAME as LOCK_FILE};
use crate::model::engine::Flavor;
use crate::model::provider::Platform;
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

        let inputs = Inputs::new(cx.clone(), self.reader.clone(), engine, inquiry);
        if inputs.options().migrates_under_json && inputs.dialect().refuses_migration_under_json {
            return Err(RootError::MigrationUnderJson.into());
        }
        let folder = inputs.parse(".").await?;
        let parsed = lock_bytes
            .map_err(Problems::from)
            .and_then(|bytes| lock_file::parse(&inputs, &bytes.unwrap_or_default()));
        let mut lock_file_problems = Problems::default();
        match parsed {
            Ok(found) => self.plan.lock_file.found = found,
            Err(problems) => lock_file_problems = problems,
        }
        Ok(Opened {
            inputs,
            folder,
            lock_file_problems,
            scope: None,
            needs: None,
        })
    }

    async fn find_engine(&mut self, cx: &Context, inquiry: Inquiry) -> Result<Engine, Problems> {
        let reader = &self.reader;
        let engines = &reader.settings.engines;
        let likely = engines.forced_flavor().unwrap_or(Flavor::Terraform);
        let listing = reader.folder(".", likely.dialect());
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
        let required = &self.plan.required_versions;
        match engine::identify(cx, engines, &reader.root, &choice, required).await {
            Err(_) if inquiry == Inquiry::VersionIfKnown && !choice.is_guess => Ok(assumed),
            identified => Ok(identified?),
        }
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

    /// Whether the root holds something that only its engine, which is newer than tfinit, may know.
    pub(super) fn has_unknown_parts(&self) -> bool {
        let opened = self.opened.as_ref();
        opened.is_some_and(|opened| unknown_engine::has_unknown_parts(&opened.inputs, &self.plan))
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
            Ok(None) => {
                plan.is_empty = true;
                return;
            }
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

    /// `None` unless the whole module tree is known, and neither it nor the lock file has a problem.
    fn provider_stage(&mut self) -> Option<ProviderStage<'_>> {
        let opened = self.opened.as_ref()?;
        let scope = opened.scope.as_ref()?;
        let needs = opened.needs.as_ref()?;
        if self.plan.problems.is_empty() {
            self.plan.problems = opened.lock_file_problems.clone();
        }
        self.plan.problems.is_empty().then_some(ProviderStage {
            inputs: &opened.inputs,
            scope,
            needs,
            plan: &mut self.plan,
        })
    }

    /// The rest of init.
    pub async fn plan_providers_and_backend(&mut self) {
        if self.can_install()
            && !self.has_unknown_parts()
            && let Some(stage) = self.provider_stage()
        {
            stage.init().await;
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
        if let Some(stage) = self.provider_stage() {
            stage.select_versions().await;
        }
    }

    /// A lock file with the hashes of several platforms.
    pub async fn plan_platform_hashes(&mut self, request: &LockRequest) {
        if self.plan.is_empty && request.allows_unneeded {
            self.plan_hashes_of_entries(request).await;
        } else if let Some(stage) = self.provider_stage() {
            stage.lock_platforms(request).await;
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
        match self.provider_stage() {
            Some(stage) => stage.export(platforms).await,
            None => Default::default(),
        }
    }

    /// The zips that a mirror needs for this root.
    pub async fn plan_mirror(&mut self, request: &MirrorRequest) -> Vec<MirrorZip> {
        if let Some(opened) = self.opened.as_mut().filter(|_| !request.obeys_lock_file) {
            opened.lock_file_problems = Problems::default();
            self.plan.lock_file.found = LockFile::default();
        }
        match self.provider_stage() {
            Some(stage) => stage.mirror(request).await,
            None => Vec::new(),
        }
    }
}
