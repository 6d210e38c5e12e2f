//! Why a step failed.

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::FileError;
use crate::plan::backend::HandOver;
use crate::scheduler::SchedulerError;
use crate::source::child::ChildError;
use crate::source::engine::EngineError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ApplyError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Scheduler(#[from] SchedulerError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    Child(#[from] ChildError),
    /// `said` is `None` if the engine has printed to the terminal.
    #[error("It was run to {}.{}", purpose.purpose(), said.as_ref().map_or(String::new(), |said| format!(" It said:\n{said}")))]
    EngineFailed {
        purpose: HandOver,
        said: Option<String>,
    },
}

impl Diagnose for ApplyError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::File(cause) => cause.diagnostic(),
            Self::Scheduler(cause) => cause.diagnostic(),
            Self::Engine(cause) => cause.diagnostic(),
            Self::Child(cause) => cause.diagnostic(),
            Self::EngineFailed { .. } => Diagnostic::error("The engine's init failed", self)
                .hint("follow the engine's message; to migrate state without being asked, add -force-copy"),
        }
    }
}
