//! Called as `terraform` or `tofu`, tfinit passes every command that is not its own to the real engine.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use super::invocation::Invocation;
use crate::model::diagnostic::Result;
use crate::model::file_error::FileError;
use crate::os;
use crate::plan::engine::OwnEvidence;
use crate::source::engine::{ENGINE_IS_MEANT, EngineError};

/// Whether another tfinit took this one for the engine, as it does a copy, or a script that leads to the link.
pub fn is_taken_for_engine(invocation: &Invocation) -> bool {
    invocation.environment.is_on(ENGINE_IS_MEANT)
}

pub fn run(invocation: &Invocation, arguments: &[OsString]) -> Result<ExitCode> {
    // The link's name wins over any project file, so none is read.
    let choice = invocation
        .engines(Arc::default())?
        .choose(&invocation.started_in, OwnEvidence::Nothing);
    let binary = choice
        .binary
        .ok_or(EngineError::NotBehindLink(choice.flavor))?;
    let failure = os::become_program(binary.command().args(arguments));
    Err(FileError::new("run", &binary.path, failure).into())
}
