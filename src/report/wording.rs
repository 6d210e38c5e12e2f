//! Numbers and names as messages show them.

use std::time::Duration;

use crate::model::redact;

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `most` names, and how many others there are.
pub(super) fn some_of(names: &[&str], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((named, others @ [_, ..])) => {
            format!(
                "{} and {}",
                named.join(", "),
                counted(others.len(), "other")
            )
        }
        _ => names.join(", "),
    }
}

/// A root's name may hold a line break, and would then pass for two lines of a list.
pub(super) fn one_line(text: &str) -> String {
    redact::printable(text).replace('\n', "\u{fffd}")
}

pub fn duration(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds if seconds < 0.01 => format!("{:.1} ms", seconds * 1000.0),
        seconds if seconds < 1.0 => format!("{:.0} ms", seconds * 1000.0),
        seconds => format!("{seconds:.2} s"),
    }
}

pub fn size(bytes: u64) -> String {
    match bytes as f64 {
        bytes if bytes < 1e3 => format!("{bytes} B"),
        bytes if bytes < 1e6 => format!("{:.1} kB", bytes / 1e3),
        bytes if bytes < 1e9 => format!("{:.1} MB", bytes / 1e6),
        bytes => format!("{:.2} GB", bytes / 1e9),
    }
}
