//! Why a git source could not be fetched.

use super::fault::Fault;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::FileError;
use crate::model::secret_url::SecretUrl;
use crate::source::child::ChildError;
use crate::source::retry::Offline;
use crate::store::error::PackageError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum GitError {
    #[error("The sshkey is not base64.")]
    InvalidKey,
    #[error("The ref starts with `-` or `+`, or holds a character that no ref can.")]
    InvalidRef,
    #[error("The address is not one that git may be given.")]
    InvalidAddress,
    #[error("{url} has no branch, tag or commit {reference:?}.")]
    UnknownRef {
        url: SecretUrl,
        reference: String,
        is_shallow: bool,
    },
    #[error("{url} could not be fetched. git said:\n{stderr}")]
    Failed {
        url: SecretUrl,
        fault: Fault,
        /// The secrets of the address have been removed from it.
        stderr: String,
    },
    #[error("Its configuration cannot be read. git said:\n{stderr}")]
    InvalidConfig { stderr: String },
    #[error(transparent)]
    Offline(#[from] Offline),
    #[error(transparent)]
    Child(#[from] ChildError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Package(#[from] PackageError),
}

impl GitError {
    /// What went wrong, if git ran and failed.
    pub(super) fn fault(&self) -> Option<Fault> {
        match self {
            Self::Failed { fault, .. } => Some(*fault),
            _ => None,
        }
    }
}

impl Diagnose for GitError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::InvalidKey | Self::InvalidRef | Self::InvalidAddress => {
                Diagnostic::error("Invalid git source", self).hint("correct the module's source")
            }
            Self::UnknownRef { is_shallow, .. } => {
                let hint = if *is_shallow {
                    "with depth, the ref must be a branch or a tag"
                } else {
                    "check the ref in the module's source"
                };
                Diagnostic::error("Unknown git ref", self).hint(hint)
            }
            Self::Failed {
                fault: Fault::ProcessLimit,
                ..
            } => Diagnostic::error("git failed", self).hint(
                "raise the limit on processes (`ulimit -u`, or the container's limit on pids)",
            ),
            Self::Failed { .. } => Diagnostic::error("git failed", self)
                .hint("check the address and your access to it with `git ls-remote`"),
            Self::InvalidConfig { .. } => Diagnostic::error("git failed", self)
                .hint("mend it, so that `git config --list` works"),
            Self::Offline(cause) => cause.diagnostic(),
            Self::Child(cause) => cause.diagnostic(),
            Self::File(cause) => cause.diagnostic(),
            Self::Package(cause) => cause.diagnostic(),
        }
    }
}
