//! What stops a run as a whole.

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::FileError;
use crate::query::QueryError;
use crate::scheduler::SchedulerError;
use crate::source::child::ChildError;
use crate::source::remote_cache::InvalidRemoteCache;

#[derive(Debug, thiserror::Error)]
pub enum WorkspaceError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Scheduler(#[from] SchedulerError),
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error(transparent)]
    Child(#[from] ChildError),
    #[error(transparent)]
    RemoteCache(#[from] InvalidRemoteCache),
    #[error("The roots {} and {} would both use {folder}.", roots[0], roots[1])]
    SharedDataFolder { roots: [String; 2], folder: String },
    #[error("`git {arguments}` failed. {said}")]
    ChangesUnknown { arguments: String, said: String },
}

impl Diagnose for WorkspaceError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::File(cause) => cause.diagnostic(),
            Self::Scheduler(cause) => cause.diagnostic(),
            Self::Query(cause) => cause.diagnostic(),
            Self::Child(cause) => cause.diagnostic(),
            Self::RemoteCache(cause) => cause.diagnostic(),
            Self::SharedDataFolder { .. } => Diagnostic::error("One data folder for many roots", self)
                .hint("make TF_DATA_DIR a relative path inside each root, remove a link that joins them, or name one root"),
            Self::ChangesUnknown { .. } => Diagnostic::error("Changes cannot be listed", self)
                .hint("-changed-since needs a git checkout with the ref and enough history for a merge base; in CI, fetch with depth 0"),
        }
    }
}
