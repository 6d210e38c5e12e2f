//! `-explain`: why each task ran, and the chain that set the run's length.

use super::wording::{counted, duration};
use crate::model::redact;
use crate::scheduler::{Outcome, Record, Trace};

pub fn render(trace: &Trace) -> String {
    let graph = &trace.0;
    if graph.node_count() == 0 {
        return "No task ran: every root's stamp is fresh.\n".to_owned();
    }
    let tasks = || graph.node_weights().skip(1);
    let ran: Vec<_> = tasks()
        .filter(|record| matches!(record.outcome, Outcome::Ran | Outcome::Failed))
        .collect();
    let cached: Vec<_> = tasks()
        .filter(|record| record.outcome == Outcome::Cached)
        .collect();

    let mut text = format!(
        "{} ran, and {} were answered from the cache:\n",
        counted(ran.len(), "task"),
        cached.len()
    );
    for record in ran {
        let failed = if record.outcome == Outcome::Failed {
            " (failed)"
        } else {
            ""
        };
        text += &format!("  {}{failed}: {}\n", record.name(), reason(trace, record));
    }
    for record in cached {
        if let Some(edit) = &record.reason {
            text += &format!(
                "  {} stopped after parsing: {edit}, but its meaning did not\n",
                record.name()
            );
        }
    }
    text += "Critical path (end, time at work, task):\n";
    for record in trace.critical_path() {
        text += &format!(
            "  {:>8} {:>8}  {}\n",
            duration(record.ended),
            duration(record.busy()),
            record.name()
        );
    }
    redact::clean(&text)
}

/// A task without a reason of its own ran for that of the task that asked for it.
fn reason(trace: &Trace, record: &Record) -> String {
    if let Some(own) = &record.reason {
        return own.clone();
    }
    let asker_of = |record: &Record| record.started_by.map(|index| &trace.0[index]);
    let mut askers = std::iter::successors(asker_of(record), |asker| asker_of(asker));
    let inherited = askers.find_map(|asker| {
        Some(format!(
            "for {}, as {}",
            asker.name(),
            asker.reason.as_ref()?
        ))
    });
    inherited.unwrap_or_else(|| "to find the roots".to_owned())
}
