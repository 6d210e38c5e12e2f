//! `tfinit providers lock`: lock files with the hashes of several platforms.

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reporting::{Output, run_part_of_init};
use crate::apply::{Applier, Staging};
use crate::model::diagnostic::Result;
use crate::plan::Planner;
use crate::plan::modules::ModuleRequest;
use crate::plan::providers::LockRequest;
use crate::workspace::{Attempt, RootCommand, RootJob};

pub fn run(
    invocation: &Invocation,
    mut request: RunRequest,
    mut lock: LockRequest,
    output: &Output,
) -> Result<Exit> {
    request.selection.takes_lone_lock_files = true;
    let workspace = invocation.workspace(request)?;
    lock.platforms = workspace.settings.project.platforms_with(lock.platforms);
    let command = Lock {
        modules: ModuleRequest::for_their_providers(workspace.selection.is_recursive),
        request: lock,
        applier: Applier::new(workspace.settings.clone()),
    };
    run_part_of_init(invocation, &workspace, command, output)
}

struct Lock {
    modules: ModuleRequest,
    request: LockRequest,
    applier: Applier,
}

impl RootCommand for Lock {
    type Output = ();

    async fn attempt(&self, job: &RootJob, mut planner: Planner, (): &mut ()) -> Attempt {
        planner.plan_modules(&self.modules).await;
        planner.plan_platform_hashes(&self.request).await;
        let mut plan = planner.finish();
        // The modules were read from the store only for the providers that they need.
        plan.installation = None;
        plan.module_lock.wanted = None;
        let applied = self
            .applier
            .apply(&job.cx, &plan, Staging::default(), &job.unsynced)
            .await;
        Attempt::of(plan, applied)
    }
}
