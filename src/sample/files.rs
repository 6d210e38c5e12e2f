//! File operations whose errors name their path.

use std::fs;
use std::io;
use std::path::Path;

/// Puts a path in front of an error's message.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> io::Result<T>;
}

impl<T, E: Into<io::Error>> AtPath<T> for Result<T, E> {
    fn at(self, path: &Path) -> io::Result<T> {
        self.map_err(|error| {
            let error = error.into();
            io::Error::new(error.kind(), format!("{}: {error}", path.display()))
        })
    }
}

/// Writes a file, creating the folders above it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).at(parent)?;
    }
    fs::write(path, content).at(path)
}
