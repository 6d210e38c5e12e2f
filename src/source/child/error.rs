//! Why a child could not be run. A child that ran and failed is an `Output`, not an error.

use std::io;
use std::sync::Arc;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::FileError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ChildError {
    #[error("Cannot run {program}: {cause}.")]
    NotInstalled {
        program: String,
        cause: Arc<io::Error>,
    },
    #[error("Cannot run {program}: the system allows no more processes or threads.")]
    ProcessLimit { program: String },
    #[error("Cannot run {program}: {cause}.")]
    Io {
        program: String,
        cause: Arc<io::Error>,
    },
    #[error(transparent)]
    File(#[from] FileError),
}

impl ChildError {
    pub(super) fn new(program: &str, cause: io::Error) -> Self {
        let program = program.to_owned();
        let cause = Arc::new(cause);
        match cause.kind() {
            io::ErrorKind::NotFound => Self::NotInstalled { program, cause },
            io::ErrorKind::WouldBlock => Self::ProcessLimit { program },
            _ => Self::Io { program, cause },
        }
    }
}

impl Diagnose for ChildError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::NotInstalled { program, .. } => Diagnostic::error("Program not found", self)
                .hint(format!("install {program} and put it on PATH")),
            Self::ProcessLimit { .. } => Diagnostic::error("Too many processes", self)
                .hint("raise the limit (`ulimit -u`, or the container's limit on pids)"),
            Self::Io { program, .. } => Diagnostic::error("Cannot run a program", self)
                .hint(format!("check that {program} can be run from a shell")),
            Self::File(cause) => cause.diagnostic(),
        }
    }
}
