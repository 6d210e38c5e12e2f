//! Messages on stderr while a benchmark runs.

use std::fmt::Display;
use std::io::{self, Write};

/// Prints a line. Unlike `eprintln!`, it does not panic if stderr is closed.
pub fn progress(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
