//! The command's output and summary as lines of `-json`.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::tally::{Tally, Verdict};
use super::text::PIECE;
use crate::model::engine::Flavor;
use crate::report::json::{Message, summary_fields};
use crate::report::output::{OutputError, print_data};
use crate::workspace::RootReport;
use crate::workspace::jobs::Outcome;

/// The streams are written into the line piece by piece.
pub(super) fn print_result(
    root: &str,
    verdict: Verdict,
    outcome: Outcome,
    speaker: Flavor,
) -> Result<(), OutputError> {
    let fields = json!({ "type": "run_result", "root": root, "status": verdict.code() });
    let mut message = Message::info(format!("{root}: {verdict}"), fields);
    if verdict.is_failure() {
        message.level = "error";
    }
    let ended = match outcome {
        Outcome::Ran(ended) => ended,
        Outcome::CannotRun(error) => {
            message.fields["detail"] = json!(error.detail);
            return print_data(message.render(speaker));
        }
        Outcome::NotInitialised | Outcome::Skipped => return print_data(message.render(speaker)),
    };
    message.fields["exit_code"] = json!(ended.status.code());
    message.fields["seconds"] = json!(ended.elapsed.as_secs_f64());
    let line = message.render(speaker);
    print_data(line.strip_suffix("}\n").unwrap_or(&line))?;
    for (name, captured) in [("stdout", Some(ended.stdout)), ("stderr", ended.stderr)] {
        print_data(format!(",\"{name}\":\""))?;
        if let Some(captured) = captured {
            escape_in_pieces(captured.bytes, |text| print_data(text))?;
        }
        print_data("\"")?;
    }
    print_data("}\n")
}

/// Gives the inside of a JSON string. Bytes that are not UTF-8 are replaced.
fn escape_in_pieces(
    mut bytes: impl Read,
    mut write: impl FnMut(&str) -> Result<(), OutputError>,
) -> Result<(), OutputError> {
    let mut pending = Vec::new();
    loop {
        let is_last = (&mut bytes).take(PIECE).read_to_end(&mut pending)? == 0;
        // A character that the piece's end has cut waits for its rest.
        let cut = pending.utf8_chunks().last().filter(|_| !is_last);
        let whole = pending.len() - cut.map_or(0, |chunk| chunk.invalid().len());
        let quoted = Value::from(String::from_utf8_lossy(&pending[..whole])).to_string();
        write(&quoted[1..quoted.len() - 1])?;
        pending.drain(..whole);
        if is_last {
            return Ok(());
        }
    }
}

pub(super) fn summary(tally: &Tally, roots: &[Arc<RootReport>], elapsed: Duration) -> Message {
    let mut fields = summary_fields(roots, elapsed);
    fields["type"] = json!("run_summary");
    fields["roots"] = json!({
        "succeeded": tally.count(Verdict::Succeeded),
        "failed": tally.failures().count(),
        "skipped": tally.count(Verdict::Skipped),
    });
    fields["failed"] = Value::from_iter(tally.failures().map(|(root, _)| root));
    fields["interrupted"] = json!(tally.was_interrupted);
    Message::info(tally.to_string(), fields)
}
