//! The order in which ready tasks get a worker.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use rayon::ThreadPool;

use super::blocking_pool::{BlockingPool, HostName, Job};
use super::error::SchedulerError;
use super::record::{Lane, Slice};
use super::workers::Workers;
use crate::model::sync::lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// Short work on one thread per core.
    Cpu,
    /// The same threads, but only when no `Cpu` task is ready: bulk work must not delay the discovery of more.
    Bulk,
    /// Calls that block on the network, another process or a lock.
    Io,
}

#[derive(Default)]
struct Ready {
    urgent: VecDeque<Job>,
    bulk: VecDeque<Job>,
}

pub(super) struct Pools {
    cpu: ThreadPool,
    ready: Arc<Mutex<Ready>>,
    blocking: Arc<BlockingPool>,
    is_stopped: AtomicBool,
    began: Instant,
}

impl Pools {
    pub fn start(workers: Workers) -> Result<Self, SchedulerError> {
        Ok(Self {
            began: Instant::now(),
            cpu: workers.start_cpu_pool()?,
            ready: Arc::default(),
            blocking: BlockingPool::new(workers.blocking),
            is_stopped: AtomicBool::new(false),
        })
    }

    pub fn submit(&self, job: Job, pool: Pool, host: HostName) {
        if self.is_stopped.load(Ordering::Relaxed) {
            return;
        }
        match pool {
            Pool::Cpu => lock(&self.ready).urgent.push_back(job),
            Pool::Bulk => lock(&self.ready).bulk.push_back(job),
            Pool::Io => match self.blocking.submit(job, host) {
                Ok(()) => return,
                // Without a thread of its own the run is slower, but it still ends.
                Err(job) => lock(&self.ready).urgent.push_back(job),
            },
        }
        let ready = self.ready.clone();
        // The worker takes whichever job is most urgent by the time it is free.
        self.cpu.spawn(move || {
            let mut ready = lock(&ready);
            let next = ready.urgent.pop_front().or_else(|| ready.bulk.pop_front());
            drop(ready);
            if let Some(job) = next {
                job(Lane::Cpu(rayon::current_thread_index().unwrap_or(0)));
            }
        });
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn slice(&self, lane: Lane, span: Range<Instant>) -> Slice {
        Slice {
            lane,
            start: span.start - self.began,
            end: span.end - self.began,
        }
    }
}
