//! The command's output and summary as people read them.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use super::tally::{Tally, Verdict};
use crate::report::output::{OutputError, print_data, without_workflow_commands};
use crate::report::summary;
use crate::report::wording::{counted, duration, one_line, some_of};
use crate::source::child::Ended;
use crate::workspace::RootReport;

/// Output is copied in pieces of this size, so none is ever in memory whole.
pub(super) const PIECE: u64 = 64 << 10;
const MOST_NAMED: usize = 8;

/// The output itself is the user's own, and passes unchanged.
pub(super) fn print_output(
    root: &str,
    verdict: Verdict,
    mut ended: Ended,
) -> Result<(), OutputError> {
    let header = format!(
        "==> {} ({verdict}, {})\n",
        one_line(root),
        duration(ended.elapsed)
    );
    print_data(without_workflow_commands(&header))?;
    let mut piece = Vec::new();
    let mut is_line_open = false;
    loop {
        piece.clear();
        (&mut ended.stdout.bytes)
            .take(PIECE)
            .read_to_end(&mut piece)?;
        match piece.last() {
            Some(last) => is_line_open = *last != b'\n',
            None => return print_data(if is_line_open { "\n" } else { "" }),
        }
        print_data(&piece)?;
    }
}

pub(super) fn stopping(is_first: bool, running: &[(String, u32)]) -> String {
    let name = |(root, id): &(String, u32)| format!("{} (process {id})", one_line(root));
    let names = Vec::from_iter(running.iter().map(name));
    let names = some_of(
        &Vec::from_iter(names.iter().map(String::as_str)),
        MOST_NAMED,
    );
    match (is_first, running) {
        (_, []) => "Interrupted.".to_owned(),
        (true, _) => format!("Interrupted. No other root will start. Waiting for {names}."),
        (false, _) => format!(
            "Still waiting for {names}. A second signal makes an engine drop its work, so it is not passed on; \
             `kill` sends one."
        ),
    }
}

pub(super) fn summary(tally: &Tally, roots: &[Arc<RootReport>], elapsed: Duration) -> String {
    let line = |(root, verdict)| format!("failed  {} ({verdict})\n", one_line(root));
    format!(
        "\n{}{}{}{} in {}: {tally}\n",
        String::from_iter(tally.failures().map(line)),
        summary::describe_moves(roots),
        summary::describe_engines(roots),
        counted(roots.len(), "root"),
        duration(elapsed),
    )
}
