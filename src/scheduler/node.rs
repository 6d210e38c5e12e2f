//! One task's life: every change of its state is in this file.

use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Instant;

use futures_util::future::BoxFuture;
use petgraph::graph::NodeIndex;

use super::graph::{Outcome, Record};
use super::lock;
use super::pools::{Lane, Pool, Pools};

/// How a task ended. The result is published only once the record is whole.
pub(super) struct Ending {
    pub failed: bool,
    pub publish: Box<dyn FnOnce() + Send>,
}

type Work = BoxFuture<'static, Ending>;

enum State {
    /// Waits for another task, and holds no worker.
    Parked(Work),
    Queued(Work),
    /// `woken` is set when what it waits for ends before it has been parked.
    Running {
        woken: bool,
    },
    /// Not started, finished or abandoned.
    Idle,
}

struct Inner {
    state: State,
    pool: Pool,
    record: Record,
}

pub(super) struct Node {
    pub index: NodeIndex,
    pools: Arc<Pools>,
    inner: Mutex<Inner>,
}

impl Node {
    pub fn new(index: NodeIndex, record: Record, pool: Pool, pools: Arc<Pools>) -> Self {
        Self {
            index,
            pools,
            inner: Mutex::new(Inner {
                state: State::Idle,
                pool,
                record,
            }),
        }
    }

    pub fn id(&self) -> usize {
        self.index.index()
    }

    pub fn start(self: Arc<Self>, work: Work) {
        lock(&self.inner).state = State::Parked(work);
        self.wake();
    }

    /// Runs the task on this worker until it ends or parks.
    pub fn advance(self: Arc<Self>, lane: Lane) {
        let previous = std::mem::replace(
            &mut lock(&self.inner).state,
            State::Running { woken: false },
        );
        let State::Queued(mut work) = previous else {
            return;
        };
        let start = Instant::now();
        let progress = work
            .as_mut()
            .poll(&mut Context::from_waker(&Waker::from(self.clone())));
        let slice = self.pools.slice(lane, start..Instant::now());

        let mut inner = lock(&self.inner);
        inner.record.ended = slice.end;
        inner.record.slices.push(slice);
        match progress {
            Poll::Ready(Ending { failed, publish }) => {
                inner.state = State::Idle;
                inner.record.outcome = match inner.record.outcome {
                    _ if failed => Outcome::Failed,
                    Outcome::Abandoned => Outcome::Ran,
                    declared => declared,
                };
                drop(inner);
                drop(work);
                publish();
            }
            Poll::Pending => {
                let previous = std::mem::replace(&mut inner.state, State::Parked(work));
                drop(inner);
                if matches!(previous, State::Running { woken: true }) {
                    self.wake();
                }
            }
        }
    }

    /// Gives the pool it had before.
    pub fn set_pool(&self, pool: Pool) -> Pool {
        std::mem::replace(&mut lock(&self.inner).pool, pool)
    }

    pub fn update(&self, change: impl FnOnce(&mut Record)) {
        change(&mut lock(&self.inner).record);
    }

    /// Drops unfinished work, which holds the run alive, and gives up the record.
    pub fn abandon(&self) -> Record {
        let mut inner = lock(&self.inner);
        let work = std::mem::replace(&mut inner.state, State::Idle);
        let record = std::mem::replace(&mut inner.record, Record::new("", String::new()));
        drop(inner);
        drop(work);
        record
    }
}

impl Wake for Node {
    fn wake(self: Arc<Self>) {
        let mut inner = lock(&self.inner);
        inner.state = match std::mem::replace(&mut inner.state, State::Idle) {
            State::Parked(work) => {
                inner.state = State::Queued(work);
                let pool = inner.pool;
                drop(inner);
                return self.pools.clone().submit(self, pool);
            }
            State::Running { .. } => State::Running { woken: true },
            unchanged => unchanged,
        };
    }
}
