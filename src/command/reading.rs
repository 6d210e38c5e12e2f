//! What the commands that only read plans have in common.

use super::invocation::Invocation;
use crate::model::diagnostic::Result;
use crate::report::text::{Detail, TextReport};
use crate::workspace::{RootCommand, Run, Status, Workspace};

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

pub(super) fn failed_roots<T>(run: &Run<T>) -> Vec<&str> {
    let roots = run.roots.iter();
    let failed = roots.filter(|root| root.status == Status::Failed);
    failed.map(|root| root.name.as_str()).collect()
}
