//! How a command ends.

use std::process::ExitCode;

use crate::workspace::{Run, Status};

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Success = 0,
    Failure = 1,
    /// Only under `-detailed-exitcode`.
    HasSteps = 2,
}

impl Exit {
    pub fn from_success(has_succeeded: bool) -> Self {
        if has_succeeded {
            Self::Success
        } else {
            Self::Failure
        }
    }

    pub(super) fn of_run<T>(run: &Run<T>) -> Self {
        Self::from_success(!run.has(Status::Failed))
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
