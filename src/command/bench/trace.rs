//! Reads the Chrome trace that `tfinit init -trace` writes.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::Path;

use serde::Deserialize;

use crate::sample::files::AtPath;

/// One stretch of work on a task. Times are in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    pub name: String,
    pub kind: String,
    pub thread: u64,
    pub start: f64,
    pub duration: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub slices: Vec<Slice>,
    pub thread_names: HashMap<u64, String>,
    pub requests: Option<u64>,
    pub bytes: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    trace_events: Vec<Event>,
    other_data: Totals,
}

#[derive(Default, Deserialize)]
struct Totals {
    requests: Option<u64>,
    bytes: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    /// `X` marks a complete slice, and `M` metadata.
    #[serde(rename = "ph")]
    phase: String,
    name: String,
    #[serde(rename = "cat")]
    category: String,
    #[serde(rename = "tid")]
    thread: u64,
    #[serde(rename = "ts")]
    start_micros: f64,
    #[serde(rename = "dur")]
    duration_micros: f64,
    args: Arguments,
}

#[derive(Default, Deserialize)]
struct Arguments {
    name: Option<String>,
}

impl Trace {
    pub fn read(path: &Path) -> io::Result<Trace> {
        Trace::parse(&fs::read(path).at(path)?).at(path)
    }

    pub fn parse(json: &[u8]) -> serde_json::Result<Trace> {
        let document: Document = serde_json::from_slice(json)?;
        let mut trace = Trace {
            requests: document.other_data.requests,
            bytes: document.other_data.bytes,
            ..Trace::default()
        };
        for event in document.trace_events {
            match event.phase.as_str() {
                "X" => trace.slices.push(Slice {
                    name: event.name,
                    kind: event.category,
                    thread: event.thread,
                    start: event.start_micros / 1e6,
                    duration: event.duration_micros / 1e6,
                }),
                "M" if event.name == "thread_name" => {
                    if let Some(name) = event.args.name {
                        trace.thread_names.insert(event.thread, name);
                    }
                }
                _ => {}
            }
        }
        Ok(trace)
    }

    /// Summed over all threads, so the total can exceed the run's time.
    pub fn seconds_by_kind(&self) -> BTreeMap<&str, f64> {
        let mut sums = BTreeMap::new();
        for slice in &self.slices {
            *sums.entry(slice.kind.as_str()).or_default() += slice.duration;
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_slices_by_kind() {
        let json = br#"{"traceEvents": [
            {"ph": "M", "name": "thread_name", "pid": 1, "tid": 2, "args": {"name": "cpu-0"}},
            {"ph": "X", "name": "parse a", "cat": "parse", "tid": 2, "ts": 0, "dur": 250000, "args": {"task": 1}},
            {"ph": "X", "name": "parse a", "cat": "parse", "tid": 3, "ts": 9.5, "dur": 500000},
            {"ph": "i", "name": "mark"}
        ], "otherData": {"requests": 4}}"#;
        let trace = Trace::parse(json).unwrap();
        assert_eq!(trace.seconds_by_kind(), BTreeMap::from([("parse", 0.75)]));
        assert_eq!(
            (trace.thread_names[&2].as_str(), trace.requests, trace.bytes),
            ("cpu-0", Some(4), None)
        );
        assert!(Trace::parse(b"{\"traceEvents\": [").is_err());
    }
}
