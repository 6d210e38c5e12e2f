//! Called as `terraform` or `tofu`, tfinit passes every command that is not its own to the real engine.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use super::Invocation;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;
use crate::source::engine;

pub fn run(invocation: &Invocation, arguments: &[OsString]) -> Result<ExitCode> {
    let (flavor, binary) = engine::find(
        &invocation.environment,
        invocation.invoked_as,
        &invocation.started_in,
    )?;
    let binary = binary.ok_or_else(|| {
        let detail = format!(
            "tfinit stands in for {}, but the real one is not on PATH.",
            flavor.dialect().command
        );
        Diagnostic::error("Engine not found", detail)
            .hint("put it on PATH behind the link, or set TFINIT_ENGINE to its path")
    })?;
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
