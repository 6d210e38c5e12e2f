//! `tfinit outdated`: the versions in use, beside those that are allowed and the newest.

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reading;
use super::usage::{self, UsageQuestion};
use crate::model::diagnostic::Result;
use crate::plan::usage::{Standing, Subject, Usage, standings};
use crate::plan::{Planner, Problems};
use crate::report::usage::outdated::{Report, Verbosity};
use crate::report::{print_data, print_message};

/// It is a report and no gate, so it succeeds even where a root has errors, and says what is unknown.
pub fn run(
    invocation: &Invocation,
    request: RunRequest,
    addresses: &[String],
    is_json: bool,
) -> Result<Exit> {
    let subjects: Vec<_> = addresses.iter().map(|typed| Subject::new(typed)).collect();
    let run = usage::ask(invocation, request, Outdated(subjects.clone()))?;
    for subject in &subjects {
        let shown = subject.typed.to_string();
        if !run.outputs.iter().any(|root| root.matched.contains(&shown)) {
            usage::warn_of_unused(invocation, subject, &run);
        }
    }
    let report = Report::new(usage::found(&run));
    let failed_roots = reading::failed_roots(&run);
    let verbosity = match subjects.is_empty() {
        true => Verbosity::Overview,
        false => Verbosity::Full,
    };
    if is_json {
        print_data(report.json(&failed_roots))?;
    } else {
        print_data(report.table(verbosity))?;
        print_message(&report.summary(run.roots.len(), verbosity));
    }
    usage::warn_of_gaps(&failed_roots);
    Ok(Exit::Success)
}

struct Outdated(Vec<Subject>);

impl UsageQuestion for Outdated {
    type Found = Standing;

    async fn answer(&self, planner: &Planner) -> (Usage<Standing>, Problems) {
        standings(planner, &self.0).await
    }
}
