//! Runs a command that changes roots, and tells the user about it as the flags ask.

use std::path::PathBuf;
use std::time::Instant;

use super::exit::Exit;
use super::invocation::Invocation;
use super::unused_upgrades;
use crate::model::diagnostic::Result;
use crate::model::file_error::IoContext;
use crate::report::json::JsonReport;
use crate::report::text::{Detail, TextReport};
use crate::report::{
    DataFile, RunKind, diagnostics, explain, list_steps, print_data, print_message, trace,
};
use crate::workspace::{Event, RootCommand, Run, Workspace};

#[derive(Default)]
pub struct Output {
    pub is_json: bool,
    /// A file for the lines of `-json`, beside the usual text.
    pub json_into: Option<DataFile>,
    pub explains: bool,
    pub trace: Option<PathBuf>,
}

impl Output {
    /// Runs `command`, and ends the file of `-json-into` with any error that ends the whole run.
    pub fn around<T>(&self, command: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        command(self).inspect_err(|error| {
            if let Some(file) = &self.json_into {
                // The error is about to be printed too, and matters more than this one would.
                let _ = JsonReport::fail_into(file.clone(), error);
            }
        })
    }
}

/// For a command that does a part of init's work, and fails if a root does.
pub(super) fn run_part_of_init(
    invocation: &Invocation,
    workspace: &Workspace,
    command: impl RootCommand,
    output: &Output,
) -> Result<Exit> {
    let run = run_reported(invocation, workspace, command, output, RunKind::PartOfInit)?;
    Ok(Exit::of_run(&run))
}

pub(super) fn run_reported<C: RootCommand>(
    invocation: &Invocation,
    workspace: &Workspace,
    command: C,
    output: &Output,
    kind: RunKind,
) -> Result<Run<C::Output>> {
    let run = match &output.json_into {
        _ if output.is_json => run_as_json(workspace, command, kind)?,
        None => run_as_text(invocation, workspace, command, kind, &mut |_| {})?,
        Some(file) => {
            let mut report = json_report(workspace, kind).writing_to(file.clone());
            let run = run_as_text(invocation, workspace, command, kind, &mut |event| {
                report.event(event)
            });
            let run = run.inspect_err(|_| report.abort())?;
            report.finish(&run.roots)?;
            run
        }
    };
    if output.explains {
        print_message(&explain::render(&run.activity.trace));
    }
    if let Some(path) = &output.trace {
        std::fs::write(path, trace::render(&run.activity)).context("write", path)?;
    }
    Ok(run)
}

fn json_report(workspace: &Workspace, kind: RunKind) -> JsonReport {
    JsonReport::new(kind, workspace.settings.engines.default_flavor())
        .of_one_root(workspace.selection.is_one_folder())
}

fn run_as_json<C: RootCommand>(
    workspace: &Workspace,
    command: C,
    kind: RunKind,
) -> Result<Run<C::Output>> {
    let mut report = json_report(workspace, kind);
    let run = run_with_notices(workspace, command, &mut |event| report.event(&event))?;
    report.finish(&run.roots)?;
    Ok(run)
}

fn run_as_text<C: RootCommand>(
    invocation: &Invocation,
    workspace: &Workspace,
    command: C,
    kind: RunKind,
    also_tell: &mut dyn FnMut(&Event),
) -> Result<Run<C::Output>> {
    let start = Instant::now();
    let detail = match kind {
        RunKind::DryRun => Detail::Planned,
        _ if workspace.selection.is_one_folder() => Detail::Changes,
        _ => Detail::Roots,
    };
    let mut report = TextReport::new(detail, invocation.color, invocation.may_animate());
    let run = run_with_notices(workspace, command, &mut |event| {
        also_tell(&event);
        report.event(event);
    })?;
    report.end_progress();
    if kind == RunKind::DryRun {
        print_data(list_steps(&run.roots))?;
    }
    report.finish(&run.roots, start.elapsed(), kind);
    Ok(run)
}

fn run_with_notices<C: RootCommand>(
    workspace: &Workspace,
    command: C,
    on_event: &mut dyn FnMut(Event),
) -> Result<Run<C::Output>> {
    let run = workspace.run(command, on_event)?;
    for warning in unused_upgrades::warnings(&workspace.settings.options.upgrade, &run.roots) {
        on_event(Event::Notice(warning));
    }
    Ok(run)
}

/// For a listing, which has no report.
pub(super) fn show_notice(invocation: &Invocation, event: Event) {
    if let Event::Notice(notice) = event {
        diagnostics::print_all(&[], &[notice], invocation.color);
    }
}
