//! Why the cache could not be found, or a package could not be built in it.

use std::io;
use std::sync::Arc;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::FileError;
use crate::model::limits::LimitExceeded;

#[derive(Clone, Debug, thiserror::Error)]
#[error("There is no home folder to keep the cache in.")]
pub struct NoCacheFolder;

impl Diagnose for NoCacheFolder {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("No cache folder", self).hint("set TFINIT_CACHE_DIR")
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum PackageError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    #[error("The entry {name:?} {fault}.")]
    UnsafeEntry { name: String, fault: EntryFault },
    #[error("It cannot be unpacked, or fails its own checksum: {0}.")]
    Damaged(Arc<io::Error>),
    /// The stream that carried the package failed, as opposed to its bytes being wrong.
    #[error(transparent)]
    Transfer(#[from] TransferError),
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum EntryFault {
    #[error("leads outside the package")]
    Escapes,
    #[error("is no valid file name")]
    InvalidName,
    #[error("is both a {0} and something else")]
    Clashes(&'static str),
}

/// Carries a source's own error through `Read`, and through any decompressor on top of it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct TransferError(Arc<dyn Diagnose + Send + Sync>);

impl TransferError {
    pub fn wrap(cause: impl Diagnose + Send + Sync + 'static) -> io::Error {
        io::Error::other(Self(Arc::new(cause)))
    }
}

impl PackageError {
    /// Classifies an error that came from reading a package's bytes.
    pub fn unreadable(error: io::Error) -> Self {
        match error.downcast::<TransferError>() {
            Ok(transfer) => Self::Transfer(transfer),
            Err(error) => Self::Damaged(Arc::new(error)),
        }
    }

    pub(super) fn unsafe_entry(name: &[u8], fault: EntryFault) -> Self {
        let name = String::from_utf8_lossy(name).into_owned();
        Self::UnsafeEntry { name, fault }
    }
}

impl Diagnose for PackageError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::File(cause) => cause.diagnostic(),
            Self::Limit(cause) => cause.diagnostic(),
            Self::Transfer(TransferError(cause)) => cause.diagnostic(),
            Self::UnsafeEntry { .. } => Diagnostic::error("Unsafe package", self)
                .hint("report it to the package's publisher"),
            Self::Damaged(_) => Diagnostic::error("Damaged package", self)
                .hint("run again; if it stays so, the published file or a proxy is at fault"),
        }
    }
}
