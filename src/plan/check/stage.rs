//! Gathers a root's findings, and gives each its line.

use futures_util::future::join_all;

use super::finding::{Finding, FindingKind};
use super::{lock_changes, platforms};
use crate::config::Files;
use crate::config::lines::FileLines;
use crate::model::diagnostic::{Diagnose, Diagnostic, Place};
use crate::model::provider::Platform;
use crate::plan::inputs::Inputs;
use crate::plan::planner::Planner;
use crate::plan::problem::Problems;
use crate::plan::root_plan::RootPlan;

/// For a planner that has been through every stage of init. The plan's own problems are not among them.
pub async fn findings(planner: &Planner, platforms: &[Platform]) -> Vec<(FindingKind, Diagnostic)> {
    let Ok(inputs) = planner.inputs() else {
        return Vec::new();
    };
    let plan = planner.plan();
    let (mut found, mut unanswered) = missing_platforms(inputs, plan, platforms).await;
    found.extend(lock_changes::of_providers(&plan.lock_file, &found));
    found.extend(lock_changes::of_modules(&plan.module_lock));
    if !inputs.options().is_offline {
        let (moved, problems) = planner.moved_tags().await;
        found.extend(moved.into_iter().map(Finding::from));
        unanswered.append(problems);
    }

    let found = found.iter().map(|one| (one.kind(), located(inputs, one)));
    let unanswered = unanswered.iter();
    let unanswered = unanswered.map(|problem| (FindingKind::Unchecked, problem.diagnostic()));
    found.chain(unanswered).collect()
}

async fn missing_platforms(
    inputs: &Inputs,
    plan: &RootPlan,
    platforms: &[Platform],
) -> (Vec<Finding>, Problems) {
    let mut checks = Vec::new();
    for provider in plan.providers.iter().filter(|_| plan.problems.is_empty()) {
        if let Some((address, entry)) = plan
            .lock_file
            .found
            .0
            .get_key_value(&provider.target.address)
        {
            checks.push(platforms::missing(inputs, address, entry, platforms));
        }
    }
    let (missing, problems) = Problems::partition(join_all(checks).await);
    (missing.into_iter().flatten().collect(), problems)
}

fn located(inputs: &Inputs, finding: &Finding) -> Diagnostic {
    let Some((file, label)) = finding.entry() else {
        return finding.diagnostic();
    };
    let source = inputs.reader.read(file).ok().flatten().unwrap_or_default();
    let line = FileLines::parse(file, &source).of_lock_entry(&label);
    finding.diagnostic().at(Place {
        line: line.unwrap_or(0),
        ..Place::file(file)
    })
}
