//! `tfinit why`: the roots that use a provider, a module package or a local folder, and through which calls.

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reading;
use crate::model::diagnostic::Result;
use crate::plan::Planner;
use crate::plan::engine::Inquiry;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::plan::usage::{self, Chain, Subject, Usage};
use crate::report::print_data;
use crate::report::usage::unused;
use crate::report::usage::why::Report;
use crate::workspace::{Attempt, RootCommand, RootJob};

/// It fails if no root is known to use the address, whatever errors some roots have.
pub fn run(
    invocation: &Invocation,
    request: RunRequest,
    address: &str,
    is_json: bool,
) -> Result<Exit> {
    let subject = Subject::new(address);
    let workspace = invocation.workspace(request)?;
    let run = reading::run_quietly(invocation, &workspace, Why(subject.clone()))?;
    let report = Report::new(reading::found(&run));
    let failed_roots = reading::failed_roots(&run);
    print_data(match is_json {
        true => report.json(&failed_roots),
        false => report.table(),
    })?;
    if report.is_empty() {
        reading::tell(invocation, &unused(&subject, &run.outputs));
    }
    reading::tell_of_gaps(&failed_roots);
    Ok(Exit::from_success(!report.is_empty()))
}

struct Why(Subject);

impl RootCommand for Why {
    type Output = Usage<Chain>;

    /// A root that needs another version of the engine has dependencies all the same.
    const INQUIRY: Inquiry = Inquiry::FlavorOnly;

    async fn attempt(
        &self,
        job: &RootJob,
        mut planner: Planner,
        output: &mut Self::Output,
    ) -> Attempt {
        let request = ModuleRequest::new(ModulePolicy::Install);
        planner.plan_modules(&request).await;
        let (chains, problems) = usage::chains(&planner, &self.0).await;
        *output = chains;
        reading::conclude(job, planner, problems).await
    }
}
