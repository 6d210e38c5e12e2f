//! The stages that follow a whole module tree: init's providers, backend and lock file, or another command's part.

use std::collections::BTreeSet;

use super::backend::{self, BackendRequest, HandOver};
use super::engine::OwnEvidence;
use super::inputs::Inputs;
use super::lock_file;
use super::modules::{self, ModuleToExport};
use super::problem::Problems;
use super::providers::{
    self, LockRequest, MirrorRequest, Need, NeededBy, Needs, ProjectPlatforms, ProviderToExport,
};
use super::root_plan::RootPlan;
use super::warning::Warning;
use crate::config::scope::ModuleScope;
use crate::model::engine::{Age, Flavor};
use crate::model::provider::{Platform, ProviderAddress};
use crate::query::providers::MirrorZip;

type Addresses = BTreeSet<ProviderAddress>;

/// It exists only for a plan without problems, whose lock file is sound.
pub(super) struct ProviderStage<'a> {
    pub inputs: &'a Inputs,
    pub scope: &'a ModuleScope,
    pub needs: &'a Needs,
    pub plan: &'a mut RootPlan,
}

impl ProviderStage<'_> {
    /// Chooses the providers' versions, and gets no package.
    pub async fn select_versions(self) {
        let plan = self.plan;
        let found = &plan.lock_file.found;
        match providers::select_all(self.inputs, self.needs, found, &mut plan.warnings).await {
            Ok(selected) => plan.selected = selected,
            Err(problems) => plan.problems.append(problems),
        }
    }

    pub async fn lock_platforms(self, request: &LockRequest) {
        let plan = self.plan;
        let found = &plan.lock_file.found;
        let locked =
            providers::lock_platforms(self.inputs, self.needs, found, request, &mut plan.warnings);
        match locked.await {
            Ok(wanted) => {
                let moved = lock_file::moved(found, &wanted, self.inputs.engine.flavor);
                plan.warnings.extend(moved);
                plan.lock_file.wanted = Some(wanted);
            }
            Err(problems) => plan.problems.append(problems),
        }
    }

    pub async fn export(
        self,
        platforms: &[Platform],
    ) -> (Vec<ModuleToExport>, Vec<ProviderToExport>) {
        let plan = self.plan;
        let modules = modules::modules_to_export(self.inputs, &plan.module_lock).await;
        let found = &plan.lock_file.found;
        let providers =
            providers::providers_to_export(self.inputs, self.needs, found, platforms).await;
        let modules = modules.map_err(|problems| plan.problems.append(problems));
        let providers = providers.map_err(|problems| plan.problems.append(problems));
        (modules.unwrap_or_default(), providers.unwrap_or_default())
    }

    pub async fn mirror(self, request: &MirrorRequest) -> Vec<MirrorZip> {
        let found = &self.plan.lock_file.found;
        let (zips, problems) =
            providers::zips_to_mirror(self.inputs, self.needs, found, request).await;
        self.plan.problems.append(problems);
        zips
    }

    pub async fn init(mut self) {
        match self.try_init().await {
            Ok(()) => self.plan.is_whole = true,
            Err(problems) => self.plan.problems.append(problems),
        }
    }

    /// In the engines' order: the configuration's providers, the backend, the state's providers, the lock file.
    async fn try_init(&mut self) -> Result<(), Problems> {
        self.note_installation_settings();
        self.add_providers(self.needs, NeededBy::Configuration)
            .await?;

        let found = &self.plan.lock_file.found;
        let spare = lock_file::spare_entries(found, self.needs.keys(), self.inputs.dialect());
        let in_state = self.plan_backend(&spare).await?;
        self.add_providers(&self.needs_of_state(&in_state), NeededBy::State)
            .await?;

        let kept = self.kept_entries(spare, &in_state);
        if let Err(problems) = self.plan_lock_file(&kept).await {
            // The engine must not finish a root that has failed here.
            self.plan.backend.hand_over = None;
            return Err(problems);
        }
        self.note_new_lock_file();
        Ok(())
    }

    /// Gives the providers that the state names.
    async fn plan_backend(&mut self, spare: &Addresses) -> Result<Addresses, Problems> {
        if self.inputs.engine.age() == Age::Older {
            self.plan.backend.hand_over = Some(HandOver::OlderEngine);
            return Ok(Addresses::new());
        }
        let request = BackendRequest {
            inputs: self.inputs,
            scope: self.scope,
            spare,
        };
        backend::plan(request, &mut self.plan.backend, &mut self.plan.warnings).await
    }

    /// The lock entries that stay although no provider was planned for them.
    fn kept_entries(&self, spare: Addresses, in_state: &Addresses) -> Addresses {
        // With the lock file in place the engine fetches nothing again, and it drops what the state does not need.
        let mut kept = match self.plan.backend.hand_over {
            Some(_) => spare,
            None => Addresses::new(),
        };
        if self.inputs.dialect().keeps_overridden_entries {
            let is_needed = |address: &&ProviderAddress| {
                self.needs.contains_key(address) || in_state.contains(address)
            };
            let overridden = self.inputs.cli().dev_overrides.keys();
            kept.extend(overridden.filter(is_needed).cloned());
        }
        kept
    }

    async fn plan_lock_file(&mut self, kept: &Addresses) -> Result<(), Problems> {
        let plan = &mut *self.plan;
        let found = &plan.lock_file.found;
        let mut wanted = lock_file::assemble(&plan.providers, found, kept);
        if let Some(platforms) = ProjectPlatforms::new(self.inputs, found) {
            let is_written = found.differs_from(&wanted);
            platforms
                .add_to(&mut plan.providers, is_written, &mut plan.warnings)
                .await?;
            wanted = lock_file::assemble(&plan.providers, found, kept);
        }
        let is_read_only = self.inputs.flags().keeps_lock_file;
        plan.lock_file.wanted = lock_file::decide(found, wanted, is_read_only, &mut plan.warnings)?;
        Ok(())
    }

    /// What follows from writing the lock file, for the stamp and for the user.
    fn note_new_lock_file(&mut self) {
        let plan = &mut *self.plan;
        let Some(wanted) = &plan.lock_file.wanted else {
            return;
        };
        let flavor = self.inputs.engine.flavor;
        // The file that spoke for the other engine is about to be rewritten.
        if plan.engine_evidence == OwnEvidence::TofuLockFile && flavor == Flavor::Terraform {
            self.inputs.reader.note_volatile();
        }
        let moved = lock_file::moved(&plan.lock_file.found, wanted, flavor);
        plan.warnings.extend(moved);
        if plan.backend.hand_over.is_none() {
            plan.warnings.extend(lock_file::incomplete(&plan.providers));
        }
    }

    fn note_installation_settings(&mut self) {
        let engine = &self.inputs.engine;
        let methods = self.inputs.cli().methods.iter().flatten();
        let ignored = methods.filter_map(|method| engine.check_method(method).err());
        self.plan
            .warnings
            .extend(ignored.map(Warning::IgnoredMethod));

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

    fn needs_of_state(&self, in_state: &Addresses) -> Needs {
        let is_extra =
            |address: &ProviderAddress| !address.is_built_in() && !self.needs.contains_key(address);
        let extra = in_state.iter().filter(|address| is_extra(address));
        let as_followed = extra.map(|address| providers::successor(address, self.inputs.dialect()));
        as_followed
            .filter(is_extra)
            .map(|address| (address, Need::default()))
            .collect()
    }
}
