//! The graph of a run in progress: which tasks exist, and which awaits which.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use petgraph::graph::{DiGraph, NodeIndex};

use super::error::SchedulerError;
use super::node::Node;
use super::pools::Pools;
use super::record::Record;
use super::trace::Trace;
use crate::model::digest::Digest;

#[derive(Default)]
pub(super) struct Graph {
    nodes: DiGraph<Arc<Node>, ()>,
    /// Each value is a handle to the answer of the query with that key.
    shared: HashMap<Digest, (NodeIndex, Box<dyn Any + Send>)>,
    /// Set at the end, when abandoned tasks may still start others that nothing should keep.
    is_closed: bool,
}

impl Graph {
    pub fn add(&mut self, record: Record, pools: &Arc<Pools>) -> Arc<Node> {
        let index = NodeIndex::new(self.nodes.node_count());
        let node = Arc::new(Node::new(index, record, pools.clone()));
        if !self.is_closed {
            self.nodes.add_node(node.clone());
        }
        node
    }

    pub fn share(&mut self, key: Digest, index: NodeIndex, handle: impl Any + Send) {
        if !self.is_closed {
            self.shared.insert(key, (index, Box::new(handle)));
        }
    }

    pub fn find<H: Any + Clone>(&self, key: Digest) -> Option<(NodeIndex, H)> {
        let (index, handle) = self.shared.get(&key)?;
        Some((*index, handle.downcast_ref::<H>()?.clone()))
    }

    pub fn add_edge(&mut self, waiter: NodeIndex, need: NodeIndex) {
        if !self.is_closed {
            self.nodes.add_edge(waiter, need, ());
        }
    }

    /// Refuses an edge that would leave tasks waiting for each other for ever.
    pub fn await_task(&mut self, waiter: NodeIndex, need: NodeIndex) -> Result<(), SchedulerError> {
        if let Some(path) = self.waiting_path(need, waiter) {
            let name = |index: &NodeIndex| self.nodes[*index].with_record(|record| record.name());
            let names = [waiter].iter().chain(&path).map(name).collect();
            return Err(SchedulerError::Cycle(names));
        }
        self.add_edge(waiter, need);
        Ok(())
    }

    /// The chain of unfinished tasks by which `from` waits for `to`, both included.
    fn waiting_path(&self, from: NodeIndex, to: NodeIndex) -> Option<Vec<NodeIndex>> {
        let is_waiting = |index| {
            self.nodes
                .node_weight(index)
                .is_some_and(|node| !node.is_idle())
        };
        let mut reached_from = HashMap::new();
        let mut pending = vec![from];
        while let Some(task) = pending.pop() {
            if task == to {
                let backwards =
                    std::iter::successors(Some(to), |task| reached_from.get(task).copied());
                let mut path: Vec<_> = backwards.collect();
                path.reverse();
                return Some(path);
            }
            for need in self.nodes.neighbors(task).filter(|need| is_waiting(*need)) {
                reached_from.entry(need).or_insert_with(|| {
                    pending.push(need);
                    task
                });
            }
        }
        None
    }

    /// Ends the run. Its tasks are handed out to be dropped outside the graph's lock.
    pub fn close(&mut self) -> ClosedGraph {
        let closed = Self {
            is_closed: true,
            ..Self::default()
        };
        ClosedGraph(std::mem::replace(self, closed))
    }
}

pub(super) struct ClosedGraph(Graph);

impl ClosedGraph {
    pub fn into_trace(self) -> Trace {
        Trace(self.0.nodes.map(|_, node| node.abandon(), |_, ()| ()))
    }
}
