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
    ph: String,
    name: String,
    cat: String,
    tid: u64,
    ts: f64,
    dur: f64,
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
        let Document {
            trace_events,
            other_data: Totals { requests, bytes },
        } = serde_json::from_slice(json)?;
        let mut trace = Trace {
            requests,
            bytes,
            ..Trace::default()
        };
        for Event {
            ph,
            name,
            cat,
            tid,
            ts,
            dur,
            args,
        } in trace_events
        {
            match ph.as_str() {
                "X" => trace.slices.push(Slice {
                    name,
                    kind: cat,
                    thread: tid,
                    start: ts / 1e6,
                    duration: dur / 1e6,
                }),
                "M" if name == "thread_name" => {
                    trace.thread_names.extend(args.name.map(|name| (tid, name)))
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
