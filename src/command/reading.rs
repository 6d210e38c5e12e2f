//! What the commands that only read plans have in common.

use super::invocation::Invocation;
use crate::apply;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::plan::usage::Usage;
use crate::plan::{Planner, Problems};
use crate::report::text::{Detail, TextReport};
use crate::report::{diagnostics, print_message, usage};
use crate::workspace::{Attempt, RootCommand, RootJob, Run, Status, Workspace};

/// It shows progress and diagnostics only, as the command's output is data.
pub(super) fn quiet_report(invocation: &Invocation) -> TextReport {
    TextReport::new(Detail::Quiet, invocation.color, invocation.may_animate())
}

pub(super) fn run_quietly<C: RootCommand>(
    invocation: &Invocation,
    workspace: &Workspace,
    command: C,
) -> Result<Run<C::Output>> {
    let mut report = quiet_report(invocation);
    let run = workspace.run(command, &mut |event| report.event(event))?;
    report.finish_without_summary(&run.roots);
    Ok(run)
}

/// Ends an attempt that has read a root's dependencies. Warnings are left for init to give.
pub(super) async fn conclude(job: &RootJob, planner: Planner, problems: Problems) -> Attempt {
    let mut plan = planner.finish();
    plan.problems.append(problems);
    plan.warnings.clear();
    let confirmed = apply::confirm_only(&job.cx, &plan).await;
    Attempt::of(plan, confirmed)
}

/// All that was found, each with its root's name.
pub(super) fn found<T>(run: &Run<Usage<T>>) -> impl Iterator<Item = (&str, &T)> {
    let by_root = run.roots.iter().zip(&run.outputs);
    by_root.flat_map(|(root, usage)| usage.found.iter().map(|found| (&*root.name, found)))
}

pub(super) fn failed_roots<T>(run: &Run<T>) -> Vec<&str> {
    let roots = run.roots.iter();
    let failed = roots.filter(|root| root.status == Status::Failed);
    failed.map(|root| root.name.as_str()).collect()
}

pub(super) fn tell(invocation: &Invocation, diagnostic: &Diagnostic) {
    diagnostics::print(diagnostic, invocation.color);
}

pub(super) fn tell_of_gaps(failed_roots: &[&str]) {
    if !failed_roots.is_empty() {
        print_message(&usage::incomplete(failed_roots.len()));
    }
}
