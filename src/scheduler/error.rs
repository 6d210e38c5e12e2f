//! What can go wrong with a task apart from its own work.

use crate::model::diagnostic::{Diagnose, Diagnostic};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SchedulerError {
    #[error("The system refused to start a thread: {0}.")]
    NoThreads(String),
    #[error("tfinit could not go on: a task panicked.")]
    Panicked,
    #[error("tfinit could not go on: these tasks wait for each other: {}.", .0.join(" -> "))]
    Cycle(Vec<String>),
}

impl Diagnose for SchedulerError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::NoThreads(_) => Diagnostic::error("Too few processes are allowed", self).hint(
                "raise the limit on processes: `ulimit -u`, or the container's limit on pids",
            ),
            Self::Panicked | Self::Cycle(_) => {
                Diagnostic::error("Internal error", self).hint("please report this as a bug")
            }
        }
    }
}
