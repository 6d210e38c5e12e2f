//! `tfinit modules lock`: gives each root with remote modules a module lock, and installs nothing.

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reporting::{Output, run_part_of_init};
use crate::apply::{Applier, Staging};
use crate::model::diagnostic::Result;
use crate::plan::Planner;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::workspace::{Attempt, RootCommand, RootJob};

pub fn run(invocation: &Invocation, request: RunRequest, output: &Output) -> Result<Exit> {
    let workspace = invocation.workspace(request)?;
    let command = LockModules(Applier::new(workspace.settings.clone()));
    run_part_of_init(invocation, &workspace, command, output)
}

struct LockModules(Applier);

impl RootCommand for LockModules {
    type Output = ();

    async fn attempt(&self, job: &RootJob, mut planner: Planner, (): &mut ()) -> Attempt {
        let request = ModuleRequest {
            creates_lock: true,
            ..ModuleRequest::new(ModulePolicy::Install)
        };
        planner.plan_modules(&request).await;
        let mut plan = planner.finish();
        plan.installation = None;
        let applied = self
            .0
            .apply(&job.cx, &plan, Staging::default(), &job.unsynced)
            .await;
        Attempt::of(plan, applied)
    }
}
