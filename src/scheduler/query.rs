//! Queries: questions that are answered once, however many tasks ask them.

use std::future::Future;
use std::hash::Hash;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::context::{Conclusion, Context, World};
use super::handle::Handle;
use super::key;
use super::pools::Pool;
use super::record::Outcome;
use crate::model::digest::Digest;
use crate::model::sync::lock;
use crate::model::task_kind::Kind;

/// A query's fields are all that can change its answer, and its key is their SHA-256. `run` sees those fields and
/// the run's means, and no settings, so it cannot read an input that its key lacks.
pub trait Query<W: World>: Hash + Send + Sync + Sized + 'static {
    type Answer: Clone + Send + Sync + 'static;
    /// How long the answer holds: [`ForOneRun`], `OnDisk` or `InStore`.
    type Memo: Memo<W, Self>;
    const KIND: Kind;
    const POOL: Pool;

    fn label(&self) -> String;

    /// The host that `run` talks to, so that a host that stalls cannot take every thread.
    fn host(&self) -> Option<String> {
        None
    }

    fn run(&self, cx: &Context<W>) -> impl Future<Output = Result<Self::Answer, W::Error>> + Send;
}

/// What the scheduler does around a query's `run`.
pub trait Memo<W: World, Q: Query<W>>: 'static {
    /// Where the task starts. Looking in the cache is short work, whatever `run` needs.
    const FIRST_POOL: Pool;

    fn answer(query: Q, cx: Context<W>) -> impl Future<Output = Answered<W, Q::Answer>> + Send;
}

pub type Answered<W, T> = (Outcome, Result<T, <W as World>::Error>);
/// The task is under way whether or not this is awaited.
pub type Pending<W, T> = BoxFuture<'static, Result<T, <W as World>::Error>>;

/// The answer may be another one tomorrow, or holds a secret.
pub struct ForOneRun;

impl<W: World, Q: Query<W>> Memo<W, Q> for ForOneRun {
    const FIRST_POOL: Pool = Q::POOL;

    async fn answer(query: Q, cx: Context<W>) -> Answered<W, Q::Answer> {
        let result = query.run(&cx).await;
        (result.outcome(), result)
    }
}

/// How a shared task is shown and placed.
pub(super) struct Description {
    pub kind: Kind,
    pub pool: Pool,
}

impl<W: World> Context<W> {
    /// Starts `query`, unless an equal one has been started.
    pub fn ask<Q: Query<W>>(&self, query: Q) -> Pending<W, Q::Answer> {
        let description = Description {
            kind: Q::KIND,
            pool: Q::Memo::FIRST_POOL,
        };
        self.share(key::of(&query), description, query, Q::Memo::answer)
    }

    /// Starts `query` ahead of need. If nobody comes to await it, it is abandoned and its failure counts for nothing.
    pub fn prefetch<Q: Query<W>>(&self, query: Q) {
        drop(self.ask(query));
    }

    pub(super) fn share<Q, T, F>(
        &self,
        key: Digest,
        description: Description,
        query: Q,
        answer: impl FnOnce(Q, Self) -> F,
    ) -> Pending<W, T>
    where
        Q: Query<W>,
        T: Clone + Send + 'static,
        F: Future<Output = Answered<W, T>> + Send + 'static,
    {
        let mut graph = lock(&self.run.graph);
        let (index, handle) = match graph.find::<Handle<Result<T, W::Error>>>(key) {
            Some(started) => started,
            None => {
                let task = self.child(&mut graph, description.kind, query.label());
                let index = task.node.index;
                let handle = Handle::new();
                graph.share(key, index, handle.clone());
                drop(graph);

                let finisher = handle.clone();
                let host = query.host().map(Into::into);
                let work = answer(query, task.clone());
                task.launch(work, description.pool, host, move |result| {
                    finisher.finish(result.unwrap_or_else(|error| Err(error.into())));
                });
                (index, handle)
            }
        };
        let cx = self.clone();
        let awaited = async move {
            cx.await_task(index)?;
            handle.await
        };
        awaited.boxed()
    }
}
