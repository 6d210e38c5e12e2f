//! `tfinit outdated`: the versions in use, beside those that are allowed and the newest.

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reading;
use crate::model::diagnostic::Result;
use crate::plan::Planner;
use crate::plan::engine::Inquiry;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::plan::usage::{self, Standing, Subject, Usage};
use crate::report::usage::outdated::{Extent, Report};
use crate::report::usage::unused;
use crate::report::{print_data, print_message};
use crate::workspace::{Attempt, RootCommand, RootJob};

/// It is a report and no gate, so it succeeds even where a root has errors, and says what is unknown.
pub fn run(
    invocation: &Invocation,
    request: RunRequest,
    addresses: &[String],
    is_json: bool,
) -> Result<Exit> {
    let subjects: Vec<_> = addresses.iter().map(|typed| Subject::new(typed)).collect();
    let workspace = invocation.workspace(request)?;
    let run = reading::run_quietly(invocation, &workspace, Outdated(subjects.clone()))?;
    for subject in &subjects {
        let shown = subject.typed.to_string();
        if !run.outputs.iter().any(|root| root.matched.contains(&shown)) {
            reading::tell(invocation, &unused(subject, &run.outputs));
        }
    }
    let report = Report::new(reading::found(&run));
    let failed_roots = reading::failed_roots(&run);
    let extent = match subjects.is_empty() {
        true => Extent::Overview,
        false => Extent::Whole,
    };
    if is_json {
        print_data(report.json(&failed_roots))?;
    } else {
        print_data(report.table(extent))?;
        print_message(&report.summary(run.roots.len(), extent));
    }
    reading::tell_of_gaps(&failed_roots);
    Ok(Exit::Success)
}

struct Outdated(Vec<Subject>);

impl RootCommand for Outdated {
    type Output = Usage<Standing>;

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
        let (standings, problems) = usage::standings(&planner, &self.0).await;
        *output = standings;
        reading::conclude(job, planner, problems).await
    }
}
