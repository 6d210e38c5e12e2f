//! Turns events and results into text, progress bars, JSON, explanations, traces and graphs.

pub mod diagnostics;
pub mod explain;
pub mod graph;
pub mod json;
mod progress;
pub mod text;
pub mod trace;

use std::io::Write;

/// Data goes to stdout. A reader that has gone away, as `head` does, is no error.
pub fn print_data(text: &str) {
    let mut stdout = std::io::stdout().lock();
    let _ = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
}

/// Progress and diagnostics go to stderr.
pub fn print_message(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn announce_wait(subject: &str) {
    print_message(&format!("Waiting for {subject}...\n"));
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn duration(duration: std::time::Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds < 0.01 => format!("{:.1} ms", seconds * 1000.0),
        seconds if seconds < 1.0 => format!("{:.0} ms", seconds * 1000.0),
        seconds => format!("{seconds:.2} s"),
    }
}
