//! Runs a growing graph of tasks in parallel, and remembers results on disk. It knows nothing of Terraform.
//!
//! A task is a future. Awaiting another task parks it and frees its worker, so no worker ever waits for a task.

pub mod action_cache;
mod graph;
mod handle;
mod node;
mod pools;
#[cfg(test)]
mod tests;

use std::future::Future;
use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::Instant;

use crossbeam_channel::Sender;
use futures_util::FutureExt;
use serde::Serialize;

use self::graph::Graph;
pub use self::graph::{Outcome, Record, Trace};
pub use self::handle::Handle;
use self::node::Node;
use self::pools::Pools;
pub use self::pools::{Lane, Pool, Workers};
use crate::model::digest::Digest;

/// What all tasks of a run share. It must not change during the run, because it is in no task's key.
pub trait World: Send + Sync + 'static {
    type Error: Clone + Send + Sync + 'static;
    type Event: Send + 'static;

    /// The error for a task that panicked or could not be started.
    fn crashed(reason: String) -> Self::Error;
}

/// Work that is done once however many tasks need it. Its key is the digest of its type and fields.
pub trait Task<W: World>: Serialize + Send + 'static {
    type Output: Clone + Send + Sync + 'static;
    const KIND: &'static str;
    const POOL: Pool;

    fn label(&self) -> String;
    fn run(self, cx: Context<W>) -> impl Future<Output = Result<Self::Output, W::Error>> + Send;
}

enum Message<E> {
    Event(E),
    MainEnded,
}

struct Run<W: World> {
    world: W,
    graph: Mutex<Graph>,
    pools: Arc<Pools>,
    messages: Sender<Message<W::Event>>,
}

/// A task's access to the world and the graph.
pub struct Context<W: World> {
    run: Arc<Run<W>>,
    node: Arc<Node>,
}

/// Runs `main` and all it spawns, handing events to `on_event` on this thread.
///
/// Returns when `main` ends. Tasks that nobody awaited are abandoned.
pub fn run<W: World, T, F>(
    world: W,
    workers: Workers,
    (kind, label): (&'static str, &str),
    main: impl FnOnce(Context<W>) -> F,
    mut on_event: impl FnMut(W::Event),
) -> (Result<T, W::Error>, Trace)
where
    T: Clone + Send + Sync + 'static,
    F: Future<Output = Result<T, W::Error>> + Send + 'static,
{
    let (messages, inbox) = crossbeam_channel::unbounded();
    let pools = match Pools::start(workers, Instant::now()) {
        Ok(pools) => pools,
        Err(error) => {
            return (
                Err(W::crashed(format!("cannot start worker threads: {error}"))),
                Trace::default(),
            );
        }
    };
    let run = Arc::new(Run {
        world,
        graph: Mutex::default(),
        pools,
        messages: messages.clone(),
    });
    let node = lock(&run.graph).add(
        None,
        Record::new(kind, label.to_owned()),
        Pool::Cpu,
        &run.pools,
    );
    let handle = Handle::new();
    Context {
        run: run.clone(),
        node,
    }
    .launch(handle.clone(), main, move || {
        drop(messages.send(Message::MainEnded))
    });
    while let Ok(Message::Event(event)) = inbox.recv() {
        on_event(event);
    }
    run.pools.stop();
    let trace = lock(&run.graph).abandon();
    (
        handle
            .result()
            .unwrap_or_else(|| Err(W::crashed("the run ended without a result".to_owned()))),
        trace,
    )
}

impl<W: World> Context<W> {
    /// Starts `task`, unless one with the same key has been started.
    pub fn spawn<T: Task<W>>(&self, task: T) -> Handle<T::Output, W::Error> {
        let key = Digest::of_value(&(std::any::type_name::<T>(), &task));
        let mut graph = lock(&self.run.graph);
        if let Some(handle) = graph.share(key, &self.node) {
            return handle;
        }
        let node = graph.add(
            Some(&self.node),
            Record::new(T::KIND, task.label()),
            T::POOL,
            &self.run.pools,
        );
        let handle = Handle::new();
        graph.offer(key, &node, handle.clone());
        drop(graph);
        Self {
            run: self.run.clone(),
            node,
        }
        .launch(handle.clone(), |cx| task.run(cx), || {});
        handle
    }

    /// Starts work that has an effect of its own, and so is never shared.
    pub fn step<T, F>(
        &self,
        kind: &'static str,
        label: String,
        pool: Pool,
        work: impl FnOnce(Self) -> F,
    ) -> Handle<T, W::Error>
    where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = Result<T, W::Error>> + Send + 'static,
    {
        let node = lock(&self.run.graph).add(
            Some(&self.node),
            Record::new(kind, label),
            pool,
            &self.run.pools,
        );
        let handle = Handle::new();
        Self {
            run: self.run.clone(),
            node,
        }
        .launch(handle.clone(), work, || {});
        handle
    }

    fn launch<T, F>(
        self,
        handle: Handle<T, W::Error>,
        work: impl FnOnce(Self) -> F,
        then: impl FnOnce() + Send + 'static,
    ) where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = Result<T, W::Error>> + Send + 'static,
    {
        let node = self.node.clone();
        let future = AssertUnwindSafe(work(self))
            .catch_unwind()
            .map(|result| -> node::Ending {
                let result =
                    result.unwrap_or_else(|_| Err(W::crashed("a task panicked".to_owned())));
                let failed = result.is_err();
                let publish = move || {
                    handle.finish(result);
                    then();
                };
                node::Ending {
                    failed,
                    publish: Box::new(publish),
                }
            });
        node.start(Box::pin(future));
    }

    /// Continues this task on another pool.
    pub async fn move_to(&self, pool: Pool) {
        let mut moved = self.node.set_pool(pool) == pool;
        std::future::poll_fn(|poll| {
            if std::mem::replace(&mut moved, true) {
                return Poll::Ready(());
            }
            poll.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }

    pub fn emit(&self, event: W::Event) {
        // Nobody listens once the run has ended.
        let _ = self.run.messages.send(Message::Event(event));
    }

    /// Says which input made this task run.
    pub fn because(&self, reason: impl Into<String>) {
        self.node
            .update(|record| record.reason = Some(reason.into()));
    }

    /// Says that this task was answered by something remembered.
    pub fn answered_from_cache(&self) {
        self.node.update(|record| record.outcome = Outcome::Cached);
    }

    /// Marks this task as failed although it gives a result.
    pub fn failed(&self) {
        self.node.update(|record| record.outcome = Outcome::Failed);
    }

    /// Records work that this task did on a thread of its own, as a task that it needed.
    pub fn record_stage(&self, kind: &'static str, label: String, span: std::ops::Range<Instant>) {
        let mut record = Record::new(kind, label);
        let slice = self.run.pools.slice(Lane::Stage(self.node.id()), span);
        (record.outcome, record.ended, record.slices) = (Outcome::Ran, slice.end, vec![slice]);
        lock(&self.run.graph).add(Some(&self.node), record, Pool::Io, &self.run.pools);
    }
}

impl<W: World> Clone for Context<W> {
    fn clone(&self) -> Self {
        Self {
            run: self.run.clone(),
            node: self.node.clone(),
        }
    }
}

impl<W: World> Deref for Context<W> {
    type Target = W;

    fn deref(&self) -> &W {
        &self.run.world
    }
}

/// A panic elsewhere becomes that task's failure, and must not spread through a poisoned lock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
