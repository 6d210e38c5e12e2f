//! The two rayon pools, and the order in which ready tasks get a worker.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::lock;
use super::node::Node;

/// Room for the deepest nesting that the parsers allow. Untouched stack costs no memory.
const CPU_STACK: usize = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// Short work on one thread per core.
    Cpu,
    /// The same threads, but only when no `Cpu` task is ready: bulk work must not delay the discovery of more.
    Bulk,
    /// Calls that block on the network, another process or a lock.
    Io,
}

#[derive(Clone, Copy, Debug)]
pub struct Workers {
    pub cpu: usize,
    pub io: usize,
}

/// A thread, as a trace shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Cpu(usize),
    Io(usize),
    /// Threads that the task with this id started for itself.
    Stage(usize),
}

/// A stretch of work on one thread, timed from the start of the run.
#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub lane: Lane,
    pub start: Duration,
    pub end: Duration,
}

#[derive(Default)]
struct Ready {
    urgent: VecDeque<Arc<Node>>,
    bulk: VecDeque<Arc<Node>>,
}

pub(super) struct Pools {
    cpu: ThreadPool,
    /// Started on first use: a run that is answered by the cache needs none of its threads.
    io: OnceLock<Option<ThreadPool>>,
    io_threads: usize,
    ready: Mutex<Ready>,
    stopped: AtomicBool,
    began: Instant,
}

impl Pools {
    pub fn start(workers: Workers, began: Instant) -> Result<Arc<Self>, ThreadPoolBuildError> {
        let cpu = ThreadPoolBuilder::new()
            .num_threads(workers.cpu)
            .stack_size(CPU_STACK)
            .build()?;
        let (io, ready, stopped) = (OnceLock::new(), Mutex::default(), AtomicBool::new(false));
        Ok(Arc::new(Self {
            cpu,
            io,
            io_threads: workers.io,
            ready,
            stopped,
            began,
        }))
    }

    pub fn submit(self: Arc<Self>, node: Arc<Node>, pool: Pool) {
        let worker = || rayon::current_thread_index().unwrap_or(0);
        if self.stopped.load(Ordering::Relaxed) {
            return;
        }
        if pool == Pool::Io {
            let start = || {
                ThreadPoolBuilder::new()
                    .num_threads(self.io_threads)
                    .build()
                    .ok()
            };
            // Where the system refuses more threads, the run is slower but still ends.
            if let Some(io) = self.io.get_or_init(start) {
                return io.spawn_fifo(move || node.advance(Lane::Io(worker())));
            }
        }
        let mut ready = lock(&self.ready);
        if pool == Pool::Bulk {
            &mut ready.bulk
        } else {
            &mut ready.urgent
        }
        .push_back(node);
        drop(ready);
        // Each job takes whichever task is most urgent by the time it runs.
        let pools = self.clone();
        self.cpu.spawn(move || {
            let mut ready = lock(&pools.ready);
            let next = ready.urgent.pop_front().or_else(|| ready.bulk.pop_front());
            drop(ready);
            if let Some(node) = next {
                node.advance(Lane::Cpu(worker()));
            }
        });
    }

    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    pub fn slice(&self, lane: Lane, span: Range<Instant>) -> Slice {
        Slice {
            lane,
            start: span.start - self.began,
            end: span.end - self.began,
        }
    }
}
