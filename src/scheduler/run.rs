//! Starts a run, and ends it when its main task has.

use std::future::Future;
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, select_biased};
use futures_util::FutureExt;

use super::context::{Conclusion, Context, Run, World};
use super::error::SchedulerError;
use super::memory::{Memory, Refresh};
use super::pools::{Pool, Pools};
use super::record::Record;
use super::trace::Trace;
use super::workers::Workers;
use crate::model::sync::lock;
use crate::model::task_kind::Kind;
use crate::source::remote_cache::RemoteCache;
use crate::store::Cache;

pub struct Setup<W> {
    pub means: Arc<W>,
    pub workers: Workers,
    pub cache: Arc<Cache>,
    pub remote_cache: Option<Arc<RemoteCache>>,
    pub refresh: Refresh,
}

/// Runs `main` and all that it starts. Meanwhile this thread hands what arrives in `events` to `on_event`.
///
/// Tasks that nobody awaited are abandoned.
pub fn run<W, T, F, E>(
    setup: Setup<W>,
    main: impl FnOnce(Context<W>) -> F,
    events: &Receiver<E>,
    mut on_event: impl FnMut(E),
) -> Result<(T, Trace), SchedulerError>
where
    W: World,
    T: Conclusion + Send + 'static,
    F: Future<Output = T> + Send + 'static,
{
    let run = Arc::new(Run {
        means: setup.means,
        graph: Mutex::default(),
        pools: Arc::new(Pools::start(setup.workers)?),
        memory: Memory::new(setup.cache, setup.refresh),
        remote_cache: setup.remote_cache,
    });
    let record = Record::new(Kind::Run, "all roots".to_owned());
    let node = lock(&run.graph).add(record, &run.pools);
    let cx = Context {
        run: run.clone(),
        node,
    };

    let (finish, ended) = crossbeam_channel::bounded(1);
    let concluded = main(cx.clone()).map(|value| (value.outcome(), value));
    cx.launch(concluded, Pool::Cpu, None, move |result| {
        drop(finish.send(result))
    });
    let result = loop {
        select_biased! {
            recv(events) -> event => match event {
                Ok(event) => on_event(event),
                Err(_) => break ended.recv(),
            },
            recv(ended) -> result => break result,
        }
    };
    events.try_iter().for_each(on_event);

    run.pools.stop();
    let graph = lock(&run.graph).close();
    let trace = graph.into_trace();
    Ok((result.unwrap_or(Err(SchedulerError::Panicked))?, trace))
}
