//! Runs a small graph of steps within one task, and shows them in the run's graph.

use std::collections::BTreeSet;
use std::time::Instant;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};

use super::context::{Conclusion, Context, World};
use super::record::Outcome;
use crate::model::sync::lock;
use crate::model::task_kind::Kind;

impl<W: World> Context<W> {
    /// An edge leads from a step to one that must have succeeded before it. Gives the errors of those that failed.
    ///
    /// They run on this thread, so that a caller may hold a lock around them.
    pub fn run_steps<S, E>(
        &self,
        steps: &DiGraph<S, ()>,
        describe: impl Fn(&S) -> (Kind, String),
        mut run: impl FnMut(&S) -> Result<(), E>,
    ) -> Vec<E> {
        let tasks = self.add_steps(steps, describe);
        let count_needs = |step| steps.neighbors(step).count();
        let mut unmet: Vec<usize> = steps.node_indices().map(count_needs).collect();
        let mut ready: BTreeSet<NodeIndex> = steps.externals(Direction::Outgoing).collect();
        let mut errors = Vec::new();
        while let Some(step) = ready.pop_first() {
            let start = Instant::now();
            let result = run(&steps[step]);
            self.end_stage(
                &tasks[step.index()],
                start..Instant::now(),
                result.outcome(),
            );
            if let Err(error) = result {
                errors.push(error);
                continue;
            }
            for follower in steps.neighbors_directed(step, Direction::Incoming) {
                unmet[follower.index()] -= 1;
                if unmet[follower.index()] == 0 {
                    ready.insert(follower);
                }
            }
        }
        errors
    }

    /// Puts the steps into the run's graph without taking them.
    pub fn show_steps<S>(&self, steps: &DiGraph<S, ()>, describe: impl Fn(&S) -> (Kind, String)) {
        for task in self.add_steps(steps, describe) {
            task.node
                .with_record(|record| record.outcome = Outcome::Planned);
        }
    }

    fn add_steps<S>(
        &self,
        steps: &DiGraph<S, ()>,
        describe: impl Fn(&S) -> (Kind, String),
    ) -> Vec<Self> {
        let descriptions: Vec<_> = steps.node_weights().map(describe).collect();
        let mut graph = lock(&self.run.graph);
        let mut tasks = Vec::new();
        for (kind, label) in descriptions {
            let task = self.child(&mut graph, kind, label);
            graph.add_edge(self.node.index, task.node.index);
            tasks.push(task);
        }
        let in_run = |step: NodeIndex| tasks[step.index()].node.index;
        for edge in steps.raw_edges() {
            graph.add_edge(in_run(edge.source()), in_run(edge.target()));
        }
        tasks
    }
}
