//! The graph of a finished run.

use std::collections::HashSet;
use std::time::Duration;

use petgraph::graph::{DiGraph, NodeIndex};

use super::record::{Outcome, Record};

/// An edge leads from a task to one that it awaited. Node 0 is the main task.
#[derive(Default)]
pub struct Trace(pub DiGraph<Record, ()>);

impl Trace {
    /// The tasks that set the run's length, in the order they ended.
    ///
    /// Going back from the end, a task was last held up by the need that ended latest, and before that need began,
    /// by the one that ended latest before then.
    pub fn critical_path(&self) -> Vec<&Record> {
        let graph = &self.0;
        let mut open: Vec<_> = graph.node_indices().take(1).collect();
        let mut path = open.clone();
        let mut seen = HashSet::new();
        let mut now = Duration::MAX;
        while let Some(&task) = open.last() {
            let began = graph[task].began();
            now = now.min(graph[task].ended);
            let held_it_up = |need: &NodeIndex| {
                graph[*need].outcome != Outcome::Abandoned
                    && (began..=now).contains(&graph[*need].ended)
                    && !seen.contains(need)
            };
            let needs = graph.neighbors(task).filter(held_it_up);
            match needs.max_by_key(|need| graph[*need].ended) {
                Some(need) => {
                    seen.insert(need);
                    path.push(need);
                    open.push(need);
                }
                None => {
                    now = now.min(began);
                    open.pop();
                }
            }
        }
        path.into_iter().rev().map(|index| &graph[index]).collect()
    }
}
