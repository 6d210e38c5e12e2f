//! `tfinit bench`: times cold, warm, no-op and edit runs beside the engines at hand.
//!
//! tfinit runs as a child process like its peers, so its start-up is part of every figure.

mod disk;
mod fingerprint;
mod html;
mod machine;
mod measure;
mod peer;
mod report;
mod runner;
mod scratch;
mod snapshot;
mod subject;
mod table;
mod trace;
mod units;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use crate::sample::files;
use scratch::Scratch;
use subject::Subject;

#[derive(Clone, Debug)]
pub struct Options {
    /// The repository to time. Without one, a repository is generated from the next five options.
    pub dir: Option<PathBuf>,
    pub roots: usize,
    /// The unpacked size of the largest provider.
    pub provider_mb: u64,
    pub module_files: usize,
    pub rtt_ms: u64,
    /// Zero means no limit.
    pub mbit: u64,
    pub runs: usize,
    /// Names or paths of engines. `None` takes `terraform` and `tofu`, as far as they are on `PATH`.
    pub peers: Option<Vec<String>>,
    /// How many processes a peer runs at once.
    pub jobs: usize,
    /// Prints JSON in place of the table.
    pub json: bool,
    pub html: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            dir: None,
            roots: 20,
            provider_mb: 100,
            module_files: 100,
            rtt_ms: 30,
            mbit: 1000,
            runs: 3,
            peers: None,
            jobs: 8,
            json: false,
            html: None,
        }
    }
}

/// Returns whether every run succeeded and every peer's results equal tfinit's.
pub fn run(options: &Options) -> io::Result<bool> {
    for (name, count) in [
        ("roots", options.roots),
        ("runs", options.runs),
        ("jobs", options.jobs),
    ] {
        if count == 0 {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("-{name} must be at least 1"),
            ));
        }
    }
    let peers = peer::find(options.peers.as_deref())?;
    let scratch = Scratch::new()?;
    progress(format_args!("Working in {}", scratch.path().display()));
    let subject = match &options.dir {
        Some(dir) => Subject::copied(dir, &scratch)?,
        None => Subject::generated(options, &scratch, peers.first())?,
    };
    let report = measure::all(options, &subject, &scratch, &peers)?;

    // Printed first, so that a bad path for the page does not cost the figures.
    let text = if options.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        table::render(&report)
    };
    let printed = io::stdout().write_all(text.as_bytes());
    if let Some(path) = &options.html {
        files::write(path, html::render(&report))?;
        progress(format_args!("Wrote {}", path.display()));
    }
    printed.map(|()| report.problems.is_empty())
}

/// Unlike `eprintln!`, survives a closed stderr.
fn progress(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}
