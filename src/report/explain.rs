//! `-explain`: why each task ran, and the chain that set the run's length.

use super::{counted, duration};
use crate::model::redact;
use crate::scheduler::{Outcome, Record, Trace};

pub fn render(trace: &Trace) -> String {
    let graph = &trace.0;
    if graph.node_count() == 0 {
        return "No task ran: every root's stamp is fresh.\n".to_owned();
    }
    // A task without a reason of its own ran for that of the task that asked for it.
    let reason = |record: &Record| {
        let mut askers =
            std::iter::successors(record.spawned_by.map(|index| &graph[index]), |asker| {
                asker.spawned_by.map(|index| &graph[index])
            });
        let inherited = || {
            askers.find_map(|asker| {
                Some(format!(
                    "for {}, as {}",
                    asker.name(),
                    asker.reason.as_ref().filter(|reason| !reason.is_empty())?
                ))
            })
        };
        record
            .reason
            .clone()
            .or_else(inherited)
            .unwrap_or_else(|| "to find the roots".to_owned())
    };
    let ran: Vec<_> = graph
        .node_weights()
        .skip(1)
        .filter(|record| matches!(record.outcome, Outcome::Ran | Outcome::Failed))
        .collect();
    let cached = graph
        .node_weights()
        .filter(|record| record.outcome == Outcome::Cached)
        .count();
    let mut text = format!(
        "{} ran, and {cached} were answered from the cache:\n",
        counted(ran.len(), "task")
    );
    for record in ran {
        text += &format!(
            "  {}{}: {}\n",
            record.name(),
            if record.outcome == Outcome::Failed {
                " (failed)"
            } else {
                ""
            },
            reason(record)
        );
    }
    for record in graph
        .node_weights()
        .filter(|record| record.outcome == Outcome::Cached && record.reason.is_some())
    {
        text += &format!(
            "  {} stopped after parsing: {}, but its meaning did not\n",
            record.name(),
            reason(record)
        );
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
