//! Called as `terraform` or `tofu`, tfinit passes every command that is not its own to the real engine.

use std::ffi::OsString;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use super::invocation::Invocation;
use crate::model::diagnostic::Result;
use crate::model::file_error::IoContext;
use crate::plan::engine::OwnEvidence;
use crate::source::engine::EngineError;

pub fn run(invocation: &Invocation, arguments: &[OsString]) -> Result<ExitCode> {
    // The link's name wins over any project file, so none is read.
    let choice = invocation
        .engines(Arc::default())?
        .choose(&invocation.started_in, OwnEvidence::Nothing);
    let binary = choice
        .binary
        .ok_or(EngineError::NotBehindLink(choice.flavor))?;
    Ok(become_engine(binary.command().args(arguments)).context("run", &binary.path)?)
}

/// Replacing the process keeps streams, signals and the exit status intact by construction.
#[cfg(unix)]
fn become_engine(command: &mut Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn become_engine(command: &mut Command) -> std::io::Result<ExitCode> {
    std::process::exit(command.status()?.code().unwrap_or(1))
}
