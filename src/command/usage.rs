//! What `outdated` and `why` have in common: each plans the modules, and asks one question of every root's tree.

use super::invocation::{Invocation, RunRequest};
use super::reading;
use crate::apply;
use crate::model::diagnostic::Result;
use crate::plan::engine::Inquiry;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::plan::usage::{Subject, Usage};
use crate::plan::{Planner, Problems};
use crate::report::usage::{incomplete, unused};
use crate::report::{diagnostics, print_message};
use crate::workspace::{Attempt, RootCommand, RootJob, Run};

pub(super) trait UsageQuestion: Send + Sync + 'static {
    type Found: Send + 'static;

    /// The planner's modules have been planned, as far as its problems allow.
    fn answer(
        &self,
        planner: &Planner,
    ) -> impl Future<Output = (Usage<Self::Found>, Problems)> + Send;
}

pub(super) fn ask<Q: UsageQuestion>(
    invocation: &Invocation,
    request: RunRequest,
    question: Q,
) -> Result<Run<Usage<Q::Found>>> {
    let workspace = invocation.workspace(request)?;
    reading::run_quietly(invocation, &workspace, Ask(question))
}

/// All that was found, each with its root's name.
pub(super) fn found<T>(run: &Run<Usage<T>>) -> impl Iterator<Item = (&str, &T)> {
    let by_root = run.roots.iter().zip(&run.outputs);
    by_root.flat_map(|(root, usage)| usage.found.iter().map(|found| (&*root.name, found)))
}

pub(super) fn warn_of_unused<T>(invocation: &Invocation, subject: &Subject, run: &Run<Usage<T>>) {
    diagnostics::print(&unused(subject, &run.outputs), invocation.color);
}

pub(super) fn warn_of_gaps(failed_roots: &[&str]) {
    if !failed_roots.is_empty() {
        print_message(&incomplete(failed_roots.len()));
    }
}

struct Ask<Q>(Q);

impl<Q: UsageQuestion> RootCommand for Ask<Q> {
    type Output = Usage<Q::Found>;

    const INQUIRY: Inquiry = Inquiry::VersionIfKnown;

    async fn attempt(
        &self,
        job: &RootJob,
        mut planner: Planner,
        output: &mut Self::Output,
    ) -> Attempt {
        let request = ModuleRequest::new(ModulePolicy::Install);
        planner.plan_modules(&request).await;
        let (usage, problems) = self.0.answer(&planner).await;
        *output = usage;
        let mut plan = planner.finish();
        plan.problems.append(problems);
        // They are for init to give.
        plan.warnings.clear();
        let confirmed = apply::confirm_only(&job.cx, &plan).await;
        Attempt::of(plan, confirmed)
    }
}
