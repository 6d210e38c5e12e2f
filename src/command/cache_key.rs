//! `tfinit cache key`. It changes when the set of things to download does: sources, constraints and, where there are
//! lock files, versions. It changes with the project file too.

use std::collections::BTreeSet;

use serde_json::json;

use super::exit::Exit;
use super::invocation::{Invocation, RunRequest};
use super::reporting::show_notice;
use crate::apply::Applied;
use crate::model::diagnostic::Result;
use crate::model::digest::Digest;
use crate::model::provider::Platform;
use crate::plan::engine::Inquiry;
use crate::plan::modules::{ModulePolicy, ModuleRequest, UnfollowedCall};
use crate::plan::{Planner, RootPlan};
use crate::report::print_data;
use crate::workspace::selection::Selection;
use crate::workspace::{Attempt, RootCommand, RootJob};

/// It needs no network, and leaves errors in roots for init to report.
pub fn run(invocation: &Invocation, mut selection: Selection, is_json: bool) -> Result<Exit> {
    selection.takes_lone_lock_files = true;
    let workspace = invocation.workspace(RunRequest::listing(selection))?;
    let run = workspace.run(ListDownloads, &mut |event| show_notice(invocation, event))?;
    let mut downloads: BTreeSet<_> = run.outputs.into_iter().flatten().collect();
    let project = workspace.settings.project.digest();
    downloads.extend(project.map(|digest| format!("project file {digest}")));
    let engines = run.roots.iter().filter_map(|root| root.engine.as_ref());
    let mut commands: BTreeSet<_> = engines.map(|engine| engine.dialect().command).collect();
    if commands.is_empty() {
        commands.insert(
            workspace
                .settings
                .engines
                .default_flavor()
                .dialect()
                .command,
        );
    }
    let commands = Vec::from_iter(commands).join("-");
    let key = format!(
        "tfinit-v1-{commands}-{}-{:.32}",
        Platform::current(),
        Digest::of_value(&downloads)
    );
    print_data(match is_json {
        true => format!("{}\n", json!({ "key": key })),
        false => key + "\n",
    })?;
    Ok(Exit::Success)
}

struct ListDownloads;

impl RootCommand for ListDownloads {
    type Output = BTreeSet<String>;
    const INQUIRY: Inquiry = Inquiry::FlavorOnly;

    async fn attempt(
        &self,
        _: &RootJob,
        mut planner: Planner,
        output: &mut BTreeSet<String>,
    ) -> Attempt {
        planner
            .plan_modules(&ModuleRequest::new(ModulePolicy::RepositoryOnly))
            .await;
        let plan = planner.finish();
        *output = downloads(&plan);
        Attempt::of(plan, Some(Applied::default()))
    }
}

/// Sources are masked, so a new password is no new key, and no key gives one away.
fn downloads(plan: &RootPlan) -> BTreeSet<String> {
    let locked = plan.lock_file.found.0.iter();
    let mut downloads: BTreeSet<_> = locked
        .map(|(address, entry)| format!("{address} locked at {}", entry.version))
        .collect();
    for entry in plan
        .module_lock
        .found
        .iter()
        .flat_map(|lock| lock.0.values())
    {
        downloads.insert(format!("{} locked at {entry}", entry.source));
    }
    for planned in &plan.modules {
        let required = planned.module.requirements.iter();
        downloads.extend(
            required.map(|(address, required)| format!("{address} {}", required.constraints)),
        );
        downloads.extend(planned.unfollowed_calls.iter().map(|call| match call {
            UnfollowedCall::Package { source, version } => {
                format!("{source} {}", version.as_deref().unwrap_or_default())
            }
            UnfollowedCall::Unknown(name) => format!("computed in {name} "),
        }));
    }
    downloads
}
