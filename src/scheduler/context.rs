//! A task's access to the graph and to the run's means.

use std::future::Future;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Instant;

use futures_util::FutureExt;
use petgraph::graph::NodeIndex;

use super::blocking_pool::HostName;
use super::error::SchedulerError;
use super::graph::Graph;
use super::handle::Handle;
use super::memory::Memory;
use super::node::{Ending, Node};
use super::pools::{Pool, Pools};
use super::record::{Lane, Outcome, Record};
use crate::model::file_error::FileError;
use crate::model::sync::lock;
use crate::model::task_kind::Kind;
use crate::source::remote_cache::RemoteCache;

/// The means that queries work with. They are in no key, so they must hold nothing that can change an answer.
pub trait World: Send + Sync + 'static {
    type Error: From<SchedulerError> + From<FileError> + Clone + Send + Sync + 'static;
}

/// How a result is shown in the trace.
pub trait Conclusion {
    fn outcome(&self) -> Outcome;
}

impl Conclusion for Outcome {
    fn outcome(&self) -> Outcome {
        *self
    }
}

impl<T, E> Conclusion for Result<T, E> {
    fn outcome(&self) -> Outcome {
        match self {
            Ok(_) => Outcome::Ran,
            Err(_) => Outcome::Failed,
        }
    }
}

pub(super) struct Run<W> {
    pub means: Arc<W>,
    pub graph: Mutex<Graph>,
    pub pools: Arc<Pools>,
    pub memory: Memory,
    pub remote_cache: Option<Arc<RemoteCache>>,
}

pub struct Context<W> {
    pub(super) run: Arc<Run<W>>,
    pub(super) node: Arc<Node>,
}

impl<W: World> Context<W> {
    pub fn means(&self) -> &W {
        &self.run.means
    }

    /// Starts work that has an effect of its own, and so is neither shared nor remembered.
    pub fn spawn<T, F, S>(
        &self,
        kind: Kind,
        label: String,
        pool: Pool,
        work: S,
    ) -> impl Future<Output = Result<T, SchedulerError>> + Send + use<W, T, F, S>
    where
        T: Conclusion + Send + 'static,
        F: Future<Output = T> + Send + 'static,
        S: FnOnce(Self) -> F,
    {
        let task = self.child(&mut lock(&self.run.graph), kind, label);
        let index = task.node.index;
        let handle = Handle::new();
        let finisher = handle.clone();
        let concluded = work(task.clone()).map(|value| (value.outcome(), value));
        task.launch(concluded, pool, None, move |result| finisher.finish(result));
        let cx = self.clone();
        async move {
            cx.await_task(index)?;
            handle.take().await
        }
    }

    /// Continues this task on another pool.
    pub async fn move_to(&self, pool: Pool) {
        let mut has_moved = self.node.set_pool(pool) == pool;
        std::future::poll_fn(|poll| {
            if std::mem::replace(&mut has_moved, true) {
                return Poll::Ready(());
            }
            poll.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }

    /// Says which input made this task run.
    pub fn because(&self, reason: impl Into<String>) {
        self.node
            .with_record(|record| record.reason = Some(reason.into()));
    }

    /// Runs `work` on this thread, and shows it in the trace as a part of this task.
    pub fn stage<T, E>(
        &self,
        kind: Kind,
        label: String,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let start = Instant::now();
        let result = work();
        self.record_stage(kind, label, start..Instant::now(), result.outcome());
        result
    }

    /// As `stage`, for work that is over.
    pub fn record_stage(&self, kind: Kind, label: String, span: Range<Instant>, outcome: Outcome) {
        let mut graph = lock(&self.run.graph);
        let stage = self.child(&mut graph, kind, label);
        graph.add_edge(self.node.index, stage.node.index);
        drop(graph);
        self.end_stage(&stage, span, outcome);
    }

    pub(super) fn end_stage(&self, stage: &Self, span: Range<Instant>, outcome: Outcome) {
        let slice = self
            .run
            .pools
            .slice(Lane::Stage(self.node.index.index()), span);
        stage.node.with_record(|record| {
            record.outcome = outcome;
            record.add_slice(slice);
        });
    }

    pub(super) fn child(&self, graph: &mut Graph, kind: Kind, label: String) -> Self {
        let record = Record {
            started_by: Some(self.node.index),
            ..Record::new(kind, label)
        };
        Self {
            run: self.run.clone(),
            node: graph.add(record, &self.run.pools),
        }
    }

    pub(super) fn await_task(&self, need: NodeIndex) -> Result<(), SchedulerError> {
        lock(&self.run.graph).await_task(self.node.index, need)
    }

    /// Makes `work` the body of this context's task. A panic in it becomes its failure.
    pub(super) fn launch<T: Send + 'static>(
        self,
        work: impl Future<Output = (Outcome, T)> + Send + 'static,
        pool: Pool,
        host: HostName,
        publish: impl FnOnce(Result<T, SchedulerError>) + Send + 'static,
    ) {
        let guarded = AssertUnwindSafe(work).catch_unwind().map(|ended| {
            let (outcome, result) = match ended {
                Ok((outcome, value)) => (outcome, Ok(value)),
                Err(_) => (Outcome::Failed, Err(SchedulerError::Panicked)),
            };
            Ending {
                outcome,
                publish: Box::new(move || publish(result)),
            }
        });
        self.node.start(Box::pin(guarded), pool, host);
    }
}

impl<W> Clone for Context<W> {
    fn clone(&self) -> Self {
        Self {
            run: self.run.clone(),
            node: self.node.clone(),
        }
    }
}
