//! `-trace`: a run in Chrome's trace format, with a lane for each worker.

use std::collections::BTreeMap;

use serde_json::json;

use crate::init::Run;
use crate::model::redact;
use crate::scheduler::{Lane, Outcome};

pub fn outcome_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Abandoned => "abandoned",
        Outcome::Ran => "ran",
        Outcome::Cached => "cached",
        Outcome::Failed => "failed",
    }
}

pub fn render(run: &Run) -> String {
    let records = || run.trace.0.node_weights();
    // The stages of one download overlap, so each kind of them gets a lane of its own.
    let lane_of = |lane, kind| {
        (
            lane,
            if matches!(lane, Lane::Stage(_)) {
                kind
            } else {
                ""
            },
        )
    };
    let mut lanes: BTreeMap<_, _> = records()
        .flat_map(|record| {
            record
                .slices
                .iter()
                .map(|slice| (lane_of(slice.lane, record.kind), 0))
        })
        .collect();
    let mut events = Vec::new();
    for (number, ((lane, kind), id)) in lanes.iter_mut().enumerate() {
        *id = number + 1;
        let name = match lane {
            Lane::Cpu(index) => format!("cpu-{index}"),
            Lane::Io(index) => format!("io-{index}"),
            Lane::Stage(task) => format!("{kind}-{task}"),
        };
        events.push(
            json!({ "ph": "M", "name": "thread_name", "pid": 1, "tid": id, "args": { "name": name } }).to_string(),
        );
    }
    for (task, record) in records().enumerate() {
        let args = json!({ "task": task, "outcome": outcome_name(record.outcome), "reason": record.reason.as_deref().map(redact::clean) });
        for slice in &record.slices {
            let (start, length) = (
                slice.start.as_micros() as u64,
                (slice.end - slice.start).as_micros() as u64,
            );
            let (name, lane) = (
                redact::clean(&record.name()),
                lanes.get(&lane_of(slice.lane, record.kind)),
            );
            events.push(json!({ "ph": "X", "name": name, "cat": record.kind, "pid": 1, "tid": lane, "ts": start, "dur": length, "args": args }).to_string());
        }
    }
    format!(
        "{{\"traceEvents\":[\n{}\n],\"otherData\":{}}}\n",
        events.join(",\n"),
        json!({ "requests": run.requests, "bytes": run.bytes })
    )
}
