//! One task's life: every change of its state is in this file.

use std::mem::replace;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Instant;

use futures_util::future::BoxFuture;
use petgraph::graph::NodeIndex;

use super::blocking_pool::HostName;
use super::pools::{Pool, Pools};
use super::record::{Lane, Outcome, Record};
use crate::model::sync::lock;

/// How a task ended. Its result is published only once its record is whole.
pub(super) struct Ending {
    pub outcome: Outcome,
    pub publish: Box<dyn FnOnce() + Send>,
}

type Work = BoxFuture<'static, Ending>;

enum State {
    /// It waits for another task, and holds no worker.
    Parked(Work),
    Queued(Work),
    /// `is_woken` is set when what it waits for ends before it has been parked.
    Running {
        is_woken: bool,
    },
    /// It has not started, has ended, or was abandoned.
    Idle,
}

struct Inner {
    state: State,
    pool: Pool,
    host: HostName,
    record: Record,
}

pub(super) struct Node {
    pub index: NodeIndex,
    pools: Arc<Pools>,
    inner: Mutex<Inner>,
}

impl Node {
    pub fn new(index: NodeIndex, record: Record, pools: Arc<Pools>) -> Self {
        let inner = Inner {
            state: State::Idle,
            pool: Pool::Cpu,
            host: None,
            record,
        };
        Self {
            index,
            pools,
            inner: Mutex::new(inner),
        }
    }

    pub fn start(self: Arc<Self>, work: Work, pool: Pool, host: HostName) {
        let mut inner = lock(&self.inner);
        inner.state = State::Parked(work);
        inner.pool = pool;
        inner.host = host;
        drop(inner);
        self.wake();
    }

    /// Runs the task on this worker until it ends or parks.
    fn advance(self: Arc<Self>, lane: Lane) {
        let running = State::Running { is_woken: false };
        let State::Queued(mut work) = replace(&mut lock(&self.inner).state, running) else {
            return;
        };
        let start = Instant::now();
        let waker = Waker::from(self.clone());
        let progress = work.as_mut().poll(&mut Context::from_waker(&waker));

        let mut inner = lock(&self.inner);
        inner
            .record
            .add_slice(self.pools.slice(lane, start..Instant::now()));
        match progress {
            Poll::Ready(ending) => {
                inner.state = State::Idle;
                inner.record.outcome = ending.outcome;
                drop(inner);
                drop(work);
                (ending.publish)();
            }
            Poll::Pending => {
                let previous = replace(&mut inner.state, State::Parked(work));
                drop(inner);
                if matches!(previous, State::Running { is_woken: true }) {
                    self.wake();
                }
            }
        }
    }

    /// Gives the pool that it had before.
    pub fn set_pool(&self, pool: Pool) -> Pool {
        replace(&mut lock(&self.inner).pool, pool)
    }

    pub fn is_idle(&self) -> bool {
        matches!(lock(&self.inner).state, State::Idle)
    }

    pub fn with_record<T>(&self, use_record: impl FnOnce(&mut Record) -> T) -> T {
        use_record(&mut lock(&self.inner).record)
    }

    /// Drops unfinished work, which keeps the run alive, and gives up the record.
    pub fn abandon(&self) -> Record {
        let mut inner = lock(&self.inner);
        let work = replace(&mut inner.state, State::Idle);
        let blank = Record::new(inner.record.kind, String::new());
        let record = replace(&mut inner.record, blank);
        drop(inner);
        drop(work);
        record
    }
}

impl Wake for Node {
    fn wake(self: Arc<Self>) {
        let mut inner = lock(&self.inner);
        match replace(&mut inner.state, State::Idle) {
            State::Parked(work) => {
                inner.state = State::Queued(work);
                let pool = inner.pool;
                let host = inner.host.clone();
                drop(inner);
                let pools = self.pools.clone();
                pools.submit(Box::new(move |lane| self.advance(lane)), pool, host);
            }
            State::Running { .. } => inner.state = State::Running { is_woken: true },
            unchanged => inner.state = unchanged,
        }
    }
}
