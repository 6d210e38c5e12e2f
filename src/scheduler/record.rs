//! What one task did, and when.

use std::time::Duration;

use petgraph::graph::NodeIndex;

use crate::model::task_kind::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It was started ahead of need, or follows a step that failed, and never ended.
    Abandoned,
    Ran,
    Cached,
    /// It only looked for a remembered answer, and there was none.
    Missed,
    Failed,
    /// A step that was shown and not taken.
    Planned,
}

/// A thread, as a trace shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Cpu(usize),
    Io(usize),
    /// Work that the task with this id did within itself.
    Stage(usize),
}

/// A stretch of work on one thread, timed from the start of the run.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub lane: Lane,
    pub start: Duration,
    pub end: Duration,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub kind: Kind,
    pub label: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
    /// The task that first asked for this one.
    pub started_by: Option<NodeIndex>,
    pub slices: Vec<Slice>,
    pub ended: Duration,
}

impl Record {
    pub(super) fn new(kind: Kind, label: String) -> Self {
        Self {
            kind,
            label,
            outcome: Outcome::Abandoned,
            reason: None,
            started_by: None,
            slices: Vec::new(),
            ended: Duration::ZERO,
        }
    }

    pub(super) fn add_slice(&mut self, slice: Slice) {
        self.ended = slice.end;
        self.slices.push(slice);
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.kind.name(), self.label)
    }

    pub fn began(&self) -> Duration {
        self.slices
            .first()
            .map_or(Duration::ZERO, |slice| slice.start)
    }

    pub fn busy(&self) -> Duration {
        self.slices
            .iter()
            .map(|slice| slice.end - slice.start)
            .sum()
    }
}
