//! `tfinit check`: the gate for a pull request. It plans as init would, asks no backend, and changes no root.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reading;
use crate::apply::{self, Applied};
use crate::model::diagnostic::{Diagnostic, Result, Severity};
use crate::model::provider::Platform;
use crate::plan::backend::{KnownState, shared_states};
use crate::plan::check::{self, FindingKind};
use crate::plan::engine::Inquiry;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::plan::settings::BackendAccess;
use crate::plan::{Planner, Root, Warning};
use crate::report::findings::{self, RootFinding};
use crate::report::{print_data, print_message};
use crate::workspace::{Attempt, RootCommand, RootJob, Run, Status, Workspace, shared_state};

pub struct Options {
    /// Beside those of the project file.
    pub platforms: Vec<Platform>,
    pub is_json: bool,
}

pub fn run(invocation: &Invocation, mut request: RunRequest, options: Options) -> Result<Exit> {
    request.options.backend_access = BackendAccess::Never;
    request.options.forbids_input = true;
    let workspace = invocation.workspace(request)?;
    let platforms = workspace.settings.project.platforms_with(options.platforms);

    let left_out = states_without_narrowing(invocation, &workspace)?;
    let mut report = reading::quiet_report(invocation);
    let mut run = workspace.run(Check { platforms }, &mut |event| report.event(event))?;
    let mut findings = own_findings(&run);
    findings.extend(shared_state_findings(&run, &left_out, &workspace));
    findings.sort_by(|one, other| one.root.cmp(&other.root));
    add_to_reports(&mut run, &findings);
    report.finish_without_summary(&run.roots);

    if options.is_json {
        print_data(findings::json(run.roots.len(), &findings))?;
    }
    print_message(&findings::summary(run.roots.len(), &findings));
    Ok(Exit::of_run(&run))
}

/// The state addresses of all roots, where `-changed-since` or `-shard` leaves some out. A new root is likely a copy
/// of one that has not changed, and any root may be in another shard.
fn states_without_narrowing(
    invocation: &Invocation,
    workspace: &Workspace,
) -> Result<Vec<(Root, KnownState)>> {
    if !workspace.selection.needs_whole_picture() {
        return Ok(Vec::new());
    }
    let whole = workspace.widened(invocation.cache()?);
    let run = whole.run(FindState, &mut drop)?;
    Ok(run.outputs.into_iter().flatten().collect())
}

fn own_findings(run: &Run<Checked>) -> Vec<RootFinding> {
    let mut findings = Vec::new();
    for (root, checked) in run.roots.iter().zip(&run.outputs) {
        let errors = root.diagnostics.iter().filter(|found| found.is_error());
        let errors = errors.map(|error| (FindingKind::InitFails, error.clone()));
        let all = errors.chain(checked.findings.iter().cloned());
        findings.extend(all.map(|(kind, diagnostic)| RootFinding {
            root: root.name.clone(),
            kind,
            diagnostic,
            shared_with: Vec::new(),
        }));
    }
    findings
}

/// Only the roots of `run` get a finding. The `others` may be what they share with.
fn shared_state_findings(
    run: &Run<Checked>,
    others: &[(Root, KnownState)],
    workspace: &Workspace,
) -> Vec<RootFinding> {
    let own = run.outputs.iter().flat_map(|checked| &checked.state);
    let own: BTreeMap<_, _> = own.map(|found| (&found.0.name, found)).collect();
    let mut all: BTreeMap<_, _> = others.iter().map(|found| (&found.0.name, found)).collect();
    all.extend(&own);
    let addresses = all.values().map(|(root, state)| (root, &state.address));

    let mut findings = Vec::new();
    for shared in shared_states(addresses, &workspace.settings.project) {
        let mut error = shared_state::warning(&shared);
        error.severity = Severity::Error;
        let names = || shared.roots.iter().map(|root| &root.name);
        for (root, state) in names().filter_map(|name| own.get(name)) {
            findings.push(RootFinding {
                root: root.name.clone(),
                kind: FindingKind::SharedState,
                diagnostic: error.clone().at(state.block.clone()),
                shared_with: names()
                    .filter(|name| **name != root.name)
                    .cloned()
                    .collect(),
            });
        }
    }
    findings
}

/// In the roots' reports, findings are shown as all errors are: once for each cause, and as annotations.
fn add_to_reports(run: &mut Run<Checked>, findings: &[RootFinding]) {
    for finding in findings
        .iter()
        .filter(|one| one.kind != FindingKind::InitFails)
    {
        if let Ok(at) = run
            .roots
            .binary_search_by_key(&&finding.root, |root| &root.name)
        {
            let report = Arc::make_mut(&mut run.roots[at]);
            report.status = Status::Failed;
            report.diagnostics.push(finding.diagnostic.clone());
        }
    }
}

struct Check {
    platforms: Vec<Platform>,
}

#[derive(Default)]
struct Checked {
    findings: Vec<(FindingKind, Diagnostic)>,
    state: Option<(Root, KnownState)>,
}

impl RootCommand for Check {
    type Output = Checked;

    async fn attempt(&self, job: &RootJob, mut planner: Planner, checked: &mut Checked) -> Attempt {
        planner.prefetch_providers();
        let request = ModuleRequest::new(ModulePolicy::Install);
        planner.plan_modules(&request).await;
        planner.plan_providers_and_backend().await;
        checked.findings = check::findings(&planner, &self.platforms).await;
        checked.state = state_of(&planner);
        let mut plan = planner.finish();
        // These are findings here.
        plan.warnings
            .retain(|warning| !matches!(warning, Warning::PlatformNotLocked(_)));
        let confirmed = apply::confirm_only(&job.cx, &plan).await;
        Attempt::of(plan, confirmed)
    }
}

/// Finds a root's state address from its repository alone, with no request.
struct FindState;

impl RootCommand for FindState {
    type Output = Option<(Root, KnownState)>;

    const INQUIRY: Inquiry = Inquiry::FlavorOnly;

    async fn attempt(
        &self,
        _: &RootJob,
        mut planner: Planner,
        state: &mut Self::Output,
    ) -> Attempt {
        let request = ModuleRequest::new(ModulePolicy::RepositoryOnly);
        planner.plan_modules(&request).await;
        *state = state_of(&planner);
        Attempt::of(planner.finish(), Some(Applied::default()))
    }
}

fn state_of(planner: &Planner) -> Option<(Root, KnownState)> {
    Some((planner.plan().root.clone(), planner.known_state()?))
}
