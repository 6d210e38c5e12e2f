//! `tfinit bench`: times cold, warm, no-op and edit runs beside the engines at hand.
//!
//! tfinit runs as a child process like its peers, so its start-up is part of every figure.

mod disk;
mod fingerprint;
mod html;
mod machine;
mod measure;
mod options;
mod peer;
mod progress;
mod report;
mod runner;
mod scratch;
mod snapshot;
mod subject;
mod table;
mod trace;
mod units;

use std::io::{self, Write};

use crate::sample::files;
pub use options::Options;
use progress::progress;
use scratch::Scratch;
use subject::Subject;

/// Returns whether every run succeeded and every peer's results equal tfinit's.
pub fn run(options: &Options) -> io::Result<bool> {
    let peers = peer::find(options.peers.as_deref())?;
    let scratch = Scratch::new()?;
    progress(format_args!("Working in {}", scratch.path().display()));
    let subject = match &options.dir {
        Some(dir) => Subject::copied(dir, options, &scratch)?,
        None => Subject::generated(options, &scratch, peers.first())?,
    };
    let report = measure::all(options, &subject, &scratch, &peers)?;

    // The figures are printed first, so that a bad path for the page does not cost the figures.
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
