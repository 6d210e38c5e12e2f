//! The two streams: data goes to stdout, and progress and diagnostics to stderr.

use std::io::{self, ErrorKind, Write};

use crate::model::diagnostic::{Diagnose, Diagnostic};

#[derive(Debug, thiserror::Error)]
#[error("Cannot write to stdout: {0}.")]
pub struct OutputError(io::Error);

impl Diagnose for OutputError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("The output is incomplete", self)
            .hint("check the file or device that it goes to")
    }
}

/// A list that is cut short must not pass for a whole one. A reader that has gone away, as `head` does, is no error.
pub fn print_data(data: impl AsRef<[u8]>) -> Result<(), OutputError> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(data.as_ref())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(OutputError(error)),
        _ => Ok(()),
    }
}

pub fn print_message(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn announce_wait(subject: &str) {
    print_message(&format!("Waiting for {subject}...\n"));
}
