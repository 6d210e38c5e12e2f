//! `tfinit graph`. It plans as init would, through the store, and changes no root.

use super::exit::Exit;
use super::init;
use super::invocation::{Invocation, RunRequest};
use super::reading::run_quietly;
use crate::apply;
use crate::model::diagnostic::Result;
use crate::plan::Planner;
use crate::plan::modules::{ModulePolicy, ModuleRequest};
use crate::plan::settings::BackendAccess;
use crate::report::graph::{self, Dependencies, Format, Graph};
use crate::report::print_data;
use crate::workspace::{Attempt, RootCommand, RootJob, Status, Workspace};

pub struct Options {
    pub format: Format,
    pub shows_tasks: bool,
}

pub fn run(invocation: &Invocation, mut request: RunRequest, options: &Options) -> Result<Exit> {
    request.options.backend_access = BackendAccess::Never;
    let workspace = invocation.workspace(request)?;
    let (graph, exit) = match options.shows_tasks {
        true => of_tasks(invocation, &workspace)?,
        false => of_roots(invocation, &workspace)?,
    };
    print_data(graph::render(&graph, options.format))?;
    Ok(exit)
}

fn of_tasks(invocation: &Invocation, workspace: &Workspace) -> Result<(Graph, Exit)> {
    let command = init::dry_run_of_every_root(workspace);
    let run = run_quietly(invocation, workspace, command)?;
    Ok((Graph::of_tasks(&run.activity.trace), Exit::of_run(&run)))
}

fn of_roots(invocation: &Invocation, workspace: &Workspace) -> Result<(Graph, Exit)> {
    let run = run_quietly(invocation, workspace, SelectVersions)?;
    let roots = run
        .roots
        .iter()
        .zip(&run.outputs)
        .filter(|(root, _)| root.status != Status::Empty)
        .map(|(root, dependencies)| (root.name.as_str(), dependencies));
    Ok((Graph::of_roots(roots), Exit::of_run(&run)))
}

/// Plans a root as far as its providers' versions, and fetches no provider's package.
struct SelectVersions;

impl RootCommand for SelectVersions {
    type Output = Dependencies;

    async fn attempt(
        &self,
        job: &RootJob,
        mut planner: Planner,
        dependencies: &mut Dependencies,
    ) -> Attempt {
        planner
            .plan_modules(&ModuleRequest::new(ModulePolicy::Install))
            .await;
        planner.select_providers().await;
        let mut plan = planner.finish();
        let confirmed = apply::confirm_only(&job.cx, &plan).await;
        if confirmed.is_some() && plan.problems.is_empty() {
            dependencies.modules = std::mem::take(&mut plan.modules);
            dependencies.providers = std::mem::take(&mut plan.selected);
        }
        Attempt::of(plan, confirmed)
    }
}
