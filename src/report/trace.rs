//! `-trace`: a run in Chrome's trace format, with a lane for each worker.

use std::collections::BTreeMap;

use serde_json::json;

use crate::model::redact;
use crate::model::task_kind::Kind;
use crate::scheduler::{Lane, Outcome, Record, Slice};
use crate::workspace::Activity;

pub(super) fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Abandoned => "abandoned",
        Outcome::Ran => "ran",
        Outcome::Cached => "cached",
        Outcome::Missed => "missed",
        Outcome::Failed => "failed",
        Outcome::Planned => "planned",
    }
}

/// The stages of one download overlap, so each kind of them gets a row of its own.
type Row = (Lane, Option<Kind>);

fn row_of(record: &Record, slice: &Slice) -> Row {
    (
        slice.lane,
        matches!(slice.lane, Lane::Stage(_)).then_some(record.kind),
    )
}

fn row_name((lane, kind): Row) -> String {
    match lane {
        Lane::Cpu(index) => format!("cpu-{index}"),
        Lane::Io(index) => format!("io-{index}"),
        Lane::Stage(task) => format!("{}-{task}", kind.map_or("", Kind::name)),
    }
}

pub fn render(activity: &Activity) -> String {
    let records = || activity.trace.0.node_weights();
    let rows =
        records().flat_map(|record| record.slices.iter().map(|slice| (row_of(record, slice), 0)));
    let mut ids: BTreeMap<Row, usize> = rows.collect();
    let mut events = Vec::new();
    for (position, (row, id)) in ids.iter_mut().enumerate() {
        *id = position + 1;
        events.push(json!({
            "ph": "M",
            "name": "thread_name",
            "pid": 1,
            "tid": id,
            "args": { "name": row_name(*row) },
        }));
    }
    for (task, record) in records().enumerate() {
        let args = json!({
            "task": task,
            "outcome": outcome_name(record.outcome),
            "reason": record.reason.as_deref().map(redact::clean),
        });
        events.extend(record.slices.iter().map(|slice| {
            json!({
                "ph": "X",
                "name": redact::clean(&record.name()),
                "cat": record.kind.name(),
                "pid": 1,
                "tid": ids.get(&row_of(record, slice)),
                "ts": slice.start.as_micros() as u64,
                "dur": (slice.end - slice.start).as_micros() as u64,
                "args": args,
            })
        }));
    }
    let lines: Vec<_> = events.iter().map(ToString::to_string).collect();
    let totals = json!({ "requests": activity.requests, "bytes": activity.bytes });
    format!(
        "{{\"traceEvents\":[\n{}\n],\"otherData\":{totals}}}\n",
        lines.join(",\n")
    )
}
