//! `tfinit why`: the roots that use a provider, a module package or a local folder, and through which calls.

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reading;
use super::usage::{self, UsageQuestion};
use crate::model::diagnostic::Result;
use crate::plan::usage::{Chain, Subject, Usage, chains};
use crate::plan::{Planner, Problems};
use crate::report::print_data;
use crate::report::usage::why::Report;

/// It fails if no root is known to use the address, whatever errors some roots have.
pub fn run(
    invocation: &Invocation,
    request: RunRequest,
    address: &str,
    is_json: bool,
) -> Result<Exit> {
    let subject = Subject::new(address);
    let run = usage::ask(invocation, request, Why(subject.clone()))?;
    let report = Report::new(usage::found(&run));
    let failed_roots = reading::failed_roots(&run);
    print_data(match is_json {
        true => report.json(&failed_roots),
        false => report.table(),
    })?;
    if report.is_empty() {
        usage::warn_of_unused(invocation, &subject, &run);
    }
    usage::warn_of_gaps(&failed_roots);
    Ok(Exit::from_success(!report.is_empty()))
}

struct Why(Subject);

impl UsageQuestion for Why {
    type Found = Chain;

    async fn answer(&self, planner: &Planner) -> (Usage<Chain>, Problems) {
        chains(planner, &self.0).await
    }
}
