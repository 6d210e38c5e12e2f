//! `tfinit clean`. It goes by what is installed and locked, so it makes no request.

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reading;
use crate::apply::clean::{Cleaned, Cleaner};
use crate::apply::leftovers::{CleanScope, DataFolder, Refusal};
use crate::apply::loans::Loans;
use crate::apply::{self, Applied};
use crate::model::diagnostic::{Diagnose, Diagnostic, Result, Severity};
use crate::model::redact;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::plan::{InUse, Planner, Problems, Warning};
use crate::report::cleaned::CleanReport;
use crate::report::{Tense, print_data, print_message, print_progress};
use crate::store::space::Space;
use crate::workspace::{Attempt, RootCommand, RootJob, StampUse, Workspace};

pub struct Options {
    pub removes_all: bool,
    pub is_dry_run: bool,
    pub is_json: bool,
}

/// A root that is left alone is no failure. Only a removal that fails is one.
pub fn run(invocation: &Invocation, request: RunRequest, options: &Options) -> Result<Exit> {
    let workspace = invocation.workspace(request)?;
    let command = Clean {
        removes_all: options.removes_all,
        loans: match options.removes_all {
            true => Loans::default(),
            false => loans(invocation, &workspace)?,
        },
        cleaner: Cleaner {
            data_dir: workspace.settings.data_dir.clone(),
            is_dry_run: options.is_dry_run,
        },
    };
    let mut run = reading::run_quietly(invocation, &workspace, command)?;
    let mut space = Space::default();
    for outcome in &mut run.outputs {
        space.merge(std::mem::take(&mut outcome.cleaned.space));
    }
    let outcomes = || run.roots.iter().map(|root| &*root.name).zip(&run.outputs);
    let report = CleanReport {
        roots: outcomes()
            .map(|(root, outcome)| (root, &outcome.cleaned.removed[..]))
            .filter(|(_, removed)| !removed.is_empty())
            .collect(),
        left_alone: outcomes()
            .filter_map(|(root, outcome)| outcome.is_left_alone.then_some(root))
            .collect(),
        failed: reading::failed_roots(&run),
        freed: space.freed(),
        tense: match options.is_dry_run {
            true => Tense::Planned,
            false => Tense::Done,
        },
    };
    if options.is_json {
        print_data(report.json())?;
    } else {
        match report.tense {
            Tense::Planned => print_data(report.lines())?,
            Tense::Done => print_progress(&report.lines()),
        }
        print_message(&report.summary());
    }
    Ok(Exit::of_run(&run))
}

/// The links between all roots' data folders. A root that this run leaves out still needs what its links lead to.
fn loans(invocation: &Invocation, workspace: &Workspace) -> Result<Loans> {
    let listed = workspace
        .widened(invocation.cache()?)
        .roots(false, &mut drop)?;
    let roots = listed.iter().map(|listed| &listed.root);
    Ok(Loans::among(roots, &workspace.settings.data_dir))
}

struct Clean {
    removes_all: bool,
    loans: Loans,
    cleaner: Cleaner,
}

#[derive(Default)]
struct Outcome {
    cleaned: Cleaned,
    is_left_alone: bool,
}

enum Verdict {
    NothingInstalled,
    Remove(CleanScope),
    LeaveAlone(Vec<Diagnostic>),
}

impl Clean {
    async fn judge(&self, planner: &mut Planner) -> Verdict {
        let refuse = |refusal: Refusal| Verdict::LeaveAlone(vec![refusal.diagnostic()]);
        let folder = DataFolder {
            root: &planner.plan().root,
            names: &self.cleaner.data_dir,
        };
        if folder.is_absent() || !(self.removes_all || folder.has_packages()) {
            return Verdict::NothingInstalled;
        }
        if let Err(refusal) = folder.require_own() {
            return refuse(refusal);
        }
        if self.removes_all {
            return Verdict::Remove(CleanScope::Everything);
        }
        if let Some(borrower) = self.loans.borrower_of(folder.root, folder.names) {
            return refuse(Refusal::Lent(redact::printable(borrower)));
        }
        let request = ModuleRequest::new(ModulePolicy::UseInstalled);
        if planner.require_installing() {
            planner.plan_modules(&request).await;
        }
        match InUse::of(planner) {
            Ok(Some(in_use)) => Verdict::Remove(CleanScope::Unused(in_use)),
            Ok(None) => refuse(Refusal::NoConfiguration),
            Err(problems) => Verdict::LeaveAlone(as_reasons(&problems)),
        }
    }
}

fn as_reasons(problems: &Problems) -> Vec<Diagnostic> {
    const HINT: &str = "nothing was removed; get `tfinit init` through there, or use `clean -all`";
    let reason = |mut diagnostic: Diagnostic| {
        diagnostic.severity = Severity::Warning;
        diagnostic.hint(HINT)
    };
    problems
        .iter()
        .map(|problem| reason(problem.diagnostic()))
        .collect()
}

impl RootCommand for Clean {
    type Output = Outcome;

    /// As for every command that writes in a data folder, two roots must not share one.
    fn stamp_use(&self) -> StampUse {
        StampUse::ForIntegrity
    }

    async fn attempt(&self, job: &RootJob, mut planner: Planner, outcome: &mut Outcome) -> Attempt {
        let verdict = self.judge(&mut planner).await;
        let mut plan = planner.finish();
        plan.problems = Problems::default();
        plan.warnings.clear();
        outcome.is_left_alone = matches!(verdict, Verdict::LeaveAlone(_));
        let applied = match verdict {
            Verdict::NothingInstalled => Some(Applied::default()),
            Verdict::Remove(scope) => {
                let cleaned = &mut outcome.cleaned;
                self.cleaner.clean(&job.cx, &plan, &scope, cleaned).await
            }
            Verdict::LeaveAlone(reasons) => {
                plan.warnings = reasons.into_iter().map(Warning::Finding).collect();
                apply::confirm_only(&job.cx, &plan).await
            }
        };
        Attempt::of(plan, applied)
    }
}
