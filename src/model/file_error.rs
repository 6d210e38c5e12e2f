//! A failed file operation, with the path that `std::io::Error` leaves out.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::diagnostic::{Diagnose, Diagnostic};
use super::limits::LimitExceeded;

/// It is `Clone` because one task's failure reaches every task that awaits it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum FileError {
    #[error("Cannot {action} {}: {cause}.", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: Arc<io::Error>,
    },
    #[error("Cannot lock {}: {cause}.", path.display())]
    LocksUnsupported {
        path: PathBuf,
        cause: Arc<io::Error>,
    },
    #[error(transparent)]
    TooLarge(#[from] LimitExceeded),
}

impl FileError {
    pub fn new(action: &'static str, path: &Path, cause: io::Error) -> Self {
        Self::Io {
            action,
            path: path.to_owned(),
            cause: Arc::new(cause),
        }
    }
}

impl Diagnose for FileError {
    fn diagnostic(&self) -> Diagnostic {
        let hint = match self {
            Self::TooLarge(limit) => return limit.diagnostic(),
            Self::LocksUnsupported { .. } => "keep the cache on a filesystem with file locks",
            Self::Io { cause, .. } => way_out(cause.kind()),
        };
        Diagnostic::error("File operation failed", self).hint(hint)
    }
}

fn way_out(kind: io::ErrorKind) -> &'static str {
    match kind {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "free some space (`tfinit cache prune` may help) and run again"
        }
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            "check the permissions of that path and its folder"
        }
        io::ErrorKind::NotFound => "check the path, and the target if it is a link",
        _ => "mend that path and run again",
    }
}

/// Gives an I/O error its path. `action` completes "Cannot ... PATH".
pub trait IoContext<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T, FileError>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T, FileError> {
        self.map_err(|cause| FileError::new(action, path, cause))
    }
}
