//! `tfinit get`: init's modules, and nothing else.

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reporting::{Output, run_part_of_init};
use crate::apply::Applier;
use crate::model::diagnostic::Result;
use crate::plan::Planner;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::workspace::{Attempt, RootCommand, RootJob, StampUse};

pub fn run(invocation: &Invocation, request: RunRequest, output: &Output) -> Result<Exit> {
    let workspace = invocation.workspace(request)?;
    let command = Get(Applier::new(workspace.settings.clone()));
    run_part_of_init(invocation, &workspace, command, output)
}

struct Get(Applier);

impl RootCommand for Get {
    type Output = ();

    fn stamp_use(&self) -> StampUse {
        StampUse::ForIntegrity
    }

    async fn attempt(&self, job: &RootJob, mut planner: Planner, (): &mut ()) -> Attempt {
        let request = ModuleRequest {
            integrity: job.integrity.clone(),
            ..ModuleRequest::new(ModulePolicy::Install)
        };
        if planner.require_installing() {
            planner.plan_modules(&request).await;
        }
        let plan = planner.finish();
        let staging = self.0.stage(&job.cx, &plan);
        let applied = self.0.apply(&job.cx, &plan, staging, &job.unsynced).await;
        Attempt::of(plan, applied)
    }
}
