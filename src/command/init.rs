//! `tfinit init`, and its `-dry-run`.

use std::sync::Arc;

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reporting::{Output, run_reported};
use crate::apply::{self, Applied, Applier, Change, Staging};
use crate::model::diagnostic::Result;
use crate::model::secret_url::SecretUrl;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::plan::settings::Settings;
use crate::plan::{Planner, from_module};
use crate::report::RunKind;
use crate::workspace::{Attempt, RootCommand, RootJob, RootReport, StampUse, Status, Workspace};

#[derive(Default)]
pub struct Options {
    pub from_module: Option<SecretUrl>,
    pub is_dry_run: bool,
    pub has_detailed_exit_code: bool,
}

pub fn run(
    invocation: &Invocation,
    request: RunRequest,
    options: Options,
    output: &Output,
) -> Result<Exit> {
    let workspace = invocation.workspace(request)?;
    let kind = if options.is_dry_run {
        RunKind::DryRun
    } else {
        RunKind::Init
    };
    let has_detailed_exit_code = options.has_detailed_exit_code;
    let command = Init::new(workspace.settings.clone(), options);
    let run = run_reported(invocation, &workspace, command, output, kind)?;
    Ok(match Exit::of_run(&run) {
        Exit::Success if has_detailed_exit_code && run.has(Status::Done) => Exit::HasSteps,
        exit => exit,
    })
}

/// Initialises the roots that need it, for a command that then works in them.
pub(super) fn prepare(
    invocation: &Invocation,
    workspace: &Workspace,
    output: &Output,
) -> Result<Vec<Arc<RootReport>>> {
    let command = Init::new(workspace.settings.clone(), Options::default());
    Ok(run_reported(invocation, workspace, command, output, RunKind::Preparation)?.roots)
}

/// A dry run that plans every root, however fresh its stamp is.
pub(super) fn dry_run_of_every_root(workspace: &Workspace) -> impl RootCommand + use<> {
    let options = Options {
        is_dry_run: true,
        ..Options::default()
    };
    Init {
        ignores_stamps: true,
        ..Init::new(workspace.settings.clone(), options)
    }
}

struct Init {
    settings: Arc<Settings>,
    options: Options,
    applier: Applier,
    ignores_stamps: bool,
}

/// Once `-from-module` has filled a root, what the copy's local sources start from.
type CopyBase = Option<String>;

impl Init {
    fn new(settings: Arc<Settings>, options: Options) -> Self {
        Self {
            applier: Applier::new(settings.clone()),
            settings,
            options,
            ignores_stamps: false,
        }
    }

    /// The root is planned as any other once it has been filled.
    async fn fill_root(
        &self,
        job: &RootJob,
        planner: Planner,
        source: &SecretUrl,
        base: &mut CopyBase,
    ) -> Attempt {
        let module = from_module::plan(&planner, source).await;
        let mut plan = planner.finish();
        let applied = match module {
            Err(problems) => {
                plan.problems = problems;
                Applied::default()
            }
            Ok(_) if self.options.is_dry_run => Applied {
                changes: vec![Change::Copied(source.clone())],
                errors: Vec::new(),
            },
            Ok(module) => match apply::from_module::copy(&job.cx, &plan.root, &module).await {
                Err(error) => error.into(),
                Ok(()) => {
                    *base = Some(module.base);
                    return Attempt::Again;
                }
            },
        };
        Attempt::of(plan, Some(applied))
    }

    fn module_request(&self, job: &RootJob, base: &CopyBase) -> ModuleRequest {
        // Installing its calls is part of copying a module, whatever `-get` says.
        let mut request = match self.settings.flags.skips_modules && base.is_none() {
            true => ModuleRequest::new(ModulePolicy::UseInstalled),
            false => ModuleRequest {
                integrity: job.integrity.clone(),
                ..ModuleRequest::new(ModulePolicy::Install)
            },
        };
        if let Some(base) = base {
            request.base = base.clone();
            request.always_writes_manifest = true;
        }
        request
    }
}

impl RootCommand for Init {
    type Output = CopyBase;

    fn stamp_use(&self) -> StampUse {
        if self.ignores_stamps {
            StampUse::Ignore
        } else if self.settings.options.overrides_stamps() || self.options.from_module.is_some() {
            StampUse::ForIntegrity
        } else if self.options.is_dry_run {
            StampUse::Trust
        } else {
            StampUse::TrustAndRenew
        }
    }

    async fn attempt(&self, job: &RootJob, mut planner: Planner, base: &mut CopyBase) -> Attempt {
        if let (Some(source), None) = (&self.options.from_module, &base) {
            return self.fill_root(job, planner, source, base).await;
        }
        if planner.can_install() {
            planner.prefetch_providers();
            planner.plan_modules(&self.module_request(job, base)).await;
        }
        let staging = match self.options.is_dry_run {
            true => Staging::default(),
            false => self.applier.stage(&job.cx, planner.plan()),
        };
        planner.plan_providers_and_backend().await;
        let plan = planner.finish();

        let mut applied = match self.options.is_dry_run {
            true => self.applier.preview(&job.cx, &plan).await,
            false => {
                self.applier
                    .apply(&job.cx, &plan, staging, &job.unsynced)
                    .await
            }
        };
        if let (Some(applied), Some(source)) = (&mut applied, &self.options.from_module) {
            applied.changes.insert(0, Change::Copied(source.clone()));
        }
        Attempt::of(plan, applied)
    }
}
