//! The one way for this layer to read a root's files.

use crate::model::file_error::FileError;

/// Every read passes through here, so that it can enter the root's stamp.
pub trait Files: Send + Sync {
    /// `path` is absolute or relative to the root. `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, FileError>;
}
