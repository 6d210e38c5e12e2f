//! The graph of a run: which tasks exist, which needs which, and what each did.

use std::any::Any;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use petgraph::graph::{DiGraph, NodeIndex};

use super::node::Node;
use super::pools::{Pool, Pools, Slice};
use crate::model::digest::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Started ahead of need, and not needed after all.
    Abandoned,
    Ran,
    Cached,
    Failed,
}

#[derive(Clone, Debug)]
pub struct Record {
    pub kind: &'static str,
    pub label: String,
    pub outcome: Outcome,
    pub reason: Option<String>,
    /// The task that first asked for this one.
    pub spawned_by: Option<NodeIndex>,
    pub slices: Vec<Slice>,
    pub ended: Duration,
}

impl Record {
    pub(super) fn new(kind: &'static str, label: String) -> Self {
        let (outcome, slices) = (Outcome::Abandoned, Vec::new());
        Self {
            kind,
            label,
            outcome,
            reason: None,
            spawned_by: None,
            slices,
            ended: Duration::ZERO,
        }
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.kind, self.label)
    }

    pub fn busy(&self) -> Duration {
        self.slices
            .iter()
            .map(|slice| slice.end - slice.start)
            .sum()
    }
}

/// A finished run. An edge leads from a task to one that it needed; node 0 is the main task.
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
        let (mut path, mut seen, mut now) = (open.clone(), HashSet::new(), Duration::MAX);
        while let Some(&task) = open.last() {
            let began = graph[task]
                .slices
                .first()
                .map_or(Duration::ZERO, |slice| slice.start);
            now = now.min(graph[task].ended);
            let held_up = |need: &NodeIndex| {
                graph[*need].outcome != Outcome::Abandoned
                    && (began..=now).contains(&graph[*need].ended)
                    && !seen.contains(need)
            };
            match graph
                .neighbors(task)
                .filter(held_up)
                .max_by_key(|need| graph[*need].ended)
            {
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

#[derive(Default)]
pub(super) struct Graph {
    nodes: DiGraph<Arc<Node>, ()>,
    /// Each value is a handle of the output type that the key's task type has.
    shared: HashMap<Digest, (NodeIndex, Box<dyn Any + Send>)>,
    /// Set at the end, when abandoned tasks may still spawn others that nothing should keep.
    closed: bool,
}

impl Graph {
    pub fn add(
        &mut self,
        needed_by: Option<&Node>,
        mut record: Record,
        pool: Pool,
        pools: &Arc<Pools>,
    ) -> Arc<Node> {
        record.spawned_by = needed_by.map(|node| node.index);
        let node = Arc::new(Node::new(
            NodeIndex::new(self.nodes.node_count()),
            record,
            pool,
            pools.clone(),
        ));
        if !self.closed {
            let index = self.nodes.add_node(node.clone());
            if let Some(parent) = needed_by {
                self.nodes.add_edge(parent.index, index, ());
            }
        }
        node
    }

    pub fn offer(&mut self, key: Digest, node: &Node, handle: impl Any + Send) {
        if !self.closed {
            self.shared.insert(key, (node.index, Box::new(handle)));
        }
    }

    pub fn share<H: Any + Clone>(&mut self, key: Digest, needed_by: &Node) -> Option<H> {
        let (index, handle) = self.shared.get(&key)?;
        self.nodes.add_edge(needed_by.index, *index, ());
        handle.downcast_ref().cloned()
    }

    pub fn abandon(&mut self) -> Trace {
        let Self { nodes, .. } = std::mem::replace(
            self,
            Self {
                closed: true,
                ..Self::default()
            },
        );
        Trace(nodes.map(|_, node| node.abandon(), |_, ()| ()))
    }
}
