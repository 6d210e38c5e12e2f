//! How many threads a run may use, within the system's limits.

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::error::SchedulerError;
use crate::os;

/// Room for the deepest nesting that the parsers allow. Untouched stack costs no memory.
const CPU_STACK: usize = 32 << 20;
const MOST_BLOCKING: u64 = 64;
const BLOCKING_PER_JOB: usize = 8;
/// A blocking call holds a few descriptors, and may start git with its helpers.
const DESCRIPTORS_EACH: u64 = 10;
const DESCRIPTORS_SPARE: u64 = 80;
const PROCESSES_EACH: u64 = 12;
const UNLIMITED: u64 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Workers {
    pub cpu: usize,
    pub blocking: usize,
}

impl Workers {
    /// `jobs` is `-jobs`. The default is one per core.
    pub fn for_jobs(jobs: Option<usize>) -> Self {
        let descriptors = os::open_file_limit().unwrap_or(UNLIMITED);
        let by_descriptors = descriptors.saturating_sub(DESCRIPTORS_SPARE) / DESCRIPTORS_EACH;
        let by_processes = os::process_limit().unwrap_or(UNLIMITED) / PROCESSES_EACH;
        let allowed = by_descriptors.max(2).min(by_processes.max(1));
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let blocking = allowed.min(MOST_BLOCKING) as usize;
        Self {
            cpu: jobs
                .unwrap_or_else(cores)
                .min(usize::try_from(allowed).unwrap_or(usize::MAX)),
            blocking: jobs.map_or(blocking, |jobs| blocking.min(jobs * BLOCKING_PER_JOB)),
        }
    }

    /// Where the system refuses that many threads, one must do.
    pub fn start_cpu_pool(self) -> Result<ThreadPool, SchedulerError> {
        let start = |threads| {
            ThreadPoolBuilder::new()
                .num_threads(threads)
                .stack_size(CPU_STACK)
                .build()
        };
        start(self.cpu)
            .or_else(|_| start(1))
            .map_err(|error| SchedulerError::NoThreads(error.to_string()))
    }
}
