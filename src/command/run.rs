//! `tfinit run`: init where it is needed, and then a command in each root.

use std::ffi::OsString;
use std::path::Path;
use std::time::Instant;

use super::exit::Exit;
use super::init;
use super::invocation::{Invocation, RunRequest};
use super::reporting::Output;
use crate::config::cli_config::{CliConfig, NAMING_VARIABLES};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::engine::Flavor;
use crate::model::file_error::IoContext;
use crate::model::file_name;
use crate::os::{self, Interruption};
use crate::report::jobs::JobsReport;
use crate::source::child::Streams;
use crate::workspace::jobs::{JobEvent, Jobs, Outcome, RootRun};
use crate::workspace::{RootReport, Status};

/// What followed `--`, as it was given.
pub struct CommandLine {
    program: OsString,
    arguments: Vec<OsString>,
}

pub fn run(
    invocation: &Invocation,
    mut request: RunRequest,
    line: &CommandLine,
    output: &Output,
) -> Result<Exit> {
    let start = Instant::now();
    request.options.forbids_input = true;
    let workspace = invocation.workspace(request)?;
    let roots = init::prepare(invocation, &workspace, output)?;

    let jobs = Jobs {
        at_once: workspace.workers.cpu,
        streams: if output.is_json {
            Streams::Apart
        } else {
            Streams::Merged
        },
        interruption: Interruption::catch().map_err(|cause| {
            Diagnostic::error("Cannot catch Ctrl-C", cause)
                .hint("run the command in each root yourself")
        })?,
    };
    let mut report = match output.is_json {
        true => JobsReport::as_json(&roots, workspace.settings.engines.default_flavor()),
        false => JobsReport::as_text(&roots, invocation.color, invocation.may_animate()),
    };
    let mut runs = Vec::new();
    for root in &roots {
        let prepared = match root.status {
            Status::Failed => Err(Outcome::NotInitialised),
            _ => line.in_root(root, invocation).map_err(Outcome::CannotRun),
        };
        match prepared {
            Ok(run) => runs.push(run),
            Err(outcome) => report.event(JobEvent::Ended {
                root: root.name.clone(),
                outcome,
            }),
        }
    }
    jobs.run(runs, |event| report.event(event))?;
    Ok(Exit::from_success(report.finish(start.elapsed())?))
}

impl CommandLine {
    /// `None` without a program.
    pub fn new(words: &[OsString]) -> Option<Self> {
        let (program, arguments) = words.split_first()?;
        Some(Self {
            program: program.clone(),
            arguments: arguments.to_vec(),
        })
    }

    fn in_root(&self, root: &RootReport, invocation: &Invocation) -> Result<RootRun> {
        let name = file_name::to_path(&root.name);
        let folder = std::path::absolute(&name).context("find", &name)?;
        let names_an_engine = self.program.to_str().and_then(Flavor::of_command).is_some();
        let engine = root.engine.as_ref().filter(|_| names_an_engine);
        let program = Path::new(&self.program);
        let mut command = match engine {
            Some(engine) => engine.require_binary("run this command")?.command(),
            // Systems differ in where a relative path starts when the child gets another folder.
            None if program.components().count() > 1 && is_program(&folder.join(program)) => {
                os::command(folder.join(program))
            }
            None => os::command(program),
        };
        command
            .args(&self.arguments)
            .current_dir(&folder)
            .env_remove("PWD")
            .env("TFINIT_ROOT", name.as_os_str())
            .env("TF_INPUT", "0");
        // A relative path would now start from the root, and name another file than init has read.
        if let Some(file) = CliConfig::named_file(&invocation.environment, &invocation.started_in) {
            command.env(NAMING_VARIABLES[0], file);
        }
        Ok(RootRun {
            root: root.name.clone(),
            command,
            is_engine: is_named_like_an_engine(program),
        })
    }
}

fn is_named_like_an_engine(program: &Path) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    let without_version = name.trim_end_matches(|character: char| !character.is_alphabetic());
    Flavor::of_command(without_version).is_some() || without_version == "terragrunt"
}

fn is_program(path: &Path) -> bool {
    let files = os::program_files(path);
    files.iter().any(|file| Path::new(file).exists())
}
