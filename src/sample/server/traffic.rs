//! The request log and the counters.

use std::sync::Mutex;

use super::incoming::Incoming;
use crate::model::sync::lock;

/// One answered request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub method: String,
    /// As sent: with the leading slash and any query.
    pub path: String,
    pub status: u16,
    pub authorization: Option<String>,
    pub range: Option<String>,
    pub user_agent: Option<String>,
}

#[derive(Default)]
struct Tally {
    requests: Vec<Request>,
    bytes_sent: u64,
    in_flight: usize,
    peak: usize,
}

#[derive(Default)]
pub struct Traffic(Mutex<Tally>);

/// Counts as one request being answered until it is dropped.
pub struct InFlight<'a>(&'a Traffic);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        lock(&self.0.0).in_flight -= 1;
    }
}

impl Traffic {
    pub fn begin(&self) -> InFlight<'_> {
        let mut tally = lock(&self.0);
        tally.in_flight += 1;
        tally.peak = tally.peak.max(tally.in_flight);
        InFlight(self)
    }

    pub fn record(&self, request: &Incoming, status: u16) {
        let header = |name| request.header(name).map(str::to_owned);
        lock(&self.0).requests.push(Request {
            method: request.method.clone(),
            path: request.target.clone(),
            status,
            authorization: header("authorization"),
            range: header("range"),
            user_agent: header("user-agent"),
        });
    }

    pub fn add_bytes(&self, count: u64) {
        lock(&self.0).bytes_sent += count;
    }

    pub fn requests(&self) -> Vec<Request> {
        lock(&self.0).requests.clone()
    }

    pub fn bytes_sent(&self) -> u64 {
        lock(&self.0).bytes_sent
    }

    pub fn peak_concurrency(&self) -> usize {
        lock(&self.0).peak
    }

    pub fn clear(&self) {
        let mut tally = lock(&self.0);
        *tally = Tally {
            in_flight: tally.in_flight,
            ..Tally::default()
        };
    }
}
