//! File operations whose errors name their path, and other errors that say what went wrong.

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

pub fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message)
}

/// The system's own message for a refused thread does not mention threads.
pub fn thread_refused(error: io::Error) -> io::Error {
    let message = format!("cannot start a thread; is the limit on processes too low? {error}");
    io::Error::new(error.kind(), message)
}

/// Writes a file, creating the folders above it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).at(parent)?;
    }
    fs::write(path, content).at(path)
}
