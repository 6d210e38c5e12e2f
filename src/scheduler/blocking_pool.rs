//! Threads for calls that block. One starts when there is work for it and ends when there is none, so idle threads
//! never count against a limit on processes.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use super::record::Lane;
use crate::model::sync::lock;

pub(super) type Job = Box<dyn FnOnce(Lane) + Send>;
/// The host that a job talks to, if any.
pub(super) type HostName = Option<Arc<str>>;

pub(super) struct BlockingPool {
    /// One host's jobs get half of the threads at most, so a host that stalls holds up only its own work.
    most_per_host: usize,
    state: Mutex<State>,
}

struct State {
    ready: VecDeque<(Job, HostName)>,
    hosts: HashMap<Arc<str>, HostQueue>,
    /// The numbers of the threads that are not running.
    free_lanes: Vec<usize>,
    running: usize,
}

#[derive(Default)]
struct HostQueue {
    admitted: usize,
    waiting: VecDeque<Job>,
}

impl BlockingPool {
    pub fn new(threads: usize) -> Arc<Self> {
        let state = State {
            ready: VecDeque::new(),
            hosts: HashMap::new(),
            free_lanes: (0..threads).rev().collect(),
            running: 0,
        };
        Arc::new(Self {
            most_per_host: threads.div_ceil(2),
            state: Mutex::new(state),
        })
    }

    /// Gives the job back if the system refuses a thread and none is running to take it.
    pub fn submit(self: &Arc<Self>, job: Job, host: HostName) -> Result<(), Job> {
        let mut state = lock(&self.state);
        let queue = host
            .clone()
            .map(|host| state.hosts.entry(host).or_default());
        if let Some(queue) = queue.filter(|queue| queue.admitted >= self.most_per_host) {
            queue.waiting.push_back(job);
            return Ok(());
        }
        self.add_thread(&mut state);
        if state.running == 0 {
            return Err(job);
        }
        if let Some(host) = host.clone() {
            state.hosts.entry(host).or_default().admitted += 1;
        }
        state.ready.push_back((job, host));
        Ok(())
    }

    fn add_thread(self: &Arc<Self>, state: &mut State) {
        let Some(&lane) = state.free_lanes.last() else {
            return;
        };
        let pool = self.clone();
        if std::thread::Builder::new()
            .spawn(move || pool.work(lane))
            .is_ok()
        {
            state.free_lanes.pop();
            state.running += 1;
        }
    }

    fn work(&self, lane: usize) {
        let mut state = lock(&self.state);
        while let Some((job, host)) = state.ready.pop_front() {
            drop(state);
            job(Lane::Io(lane));
            state = lock(&self.state);
            if let Some(host) = host {
                state.admit_next(host);
            }
        }
        state.free_lanes.push(lane);
        state.running -= 1;
    }
}

impl State {
    fn admit_next(&mut self, host: Arc<str>) {
        let queue = self.hosts.entry(host.clone()).or_default();
        match queue.waiting.pop_front() {
            Some(job) => self.ready.push_back((job, Some(host))),
            None => queue.admitted -= 1,
        }
    }
}
