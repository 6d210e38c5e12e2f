//! Slows all requests to a host that has answered one of them with 429.
//!
//! The engines make one request at a time, and so stay below limits that parallel ones hit. After a
//! refusal the whole host pauses, and then gets half as many requests at once.

use std::collections::HashMap;
use std::sync::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use crate::model::sync::{lock, unpoisoned};
use crate::source::retry::backoff;

pub(super) const REQUESTS_PER_HOST: usize = 16;

/// This many answers in a row earn a slowed host one more request at once.
const ANSWERS_TO_WIDEN: u32 = 32;

pub(super) struct Throttle {
    /// How long a host may refuse everything before its requests fail.
    patience: Duration,
    hosts: Mutex<HashMap<String, Pace>>,
    changed: Condvar,
}

/// The right to send one request. It must end when the reply's head has come: a download may wait
/// for another request to its host, and would otherwise hold the only turn.
pub(super) struct Turn<'a> {
    throttle: &'a Throttle,
    host: &'a str,
    /// The value of [`Pace::round`] when the request was sent.
    round: u64,
}

#[derive(Debug, PartialEq)]
pub(super) enum Verdict {
    TryAgain,
    GiveUp,
}

struct Pace {
    in_flight: usize,
    most_in_flight: usize,
    resume_at: Instant,
    /// It grows with each pause, so that requests that were sent together slow the host only once.
    round: u64,
    pauses_in_a_row: u32,
    answers_in_a_row: u32,
    /// When the first refusal after the last answer came.
    refusing_since: Option<Instant>,
}

impl Throttle {
    pub fn new(patience: Duration) -> Self {
        Self {
            patience,
            hosts: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    pub fn wait_for_turn<'a>(&'a self, host: &'a str) -> Turn<'a> {
        let mut hosts = self.hosts();
        loop {
            let now = Instant::now();
            let pace = hosts.entry(host.to_owned()).or_insert(Pace::new(now));
            let pause = pace.resume_at.saturating_duration_since(now);
            if !pause.is_zero() {
                let woken = self.changed.wait_timeout(hosts, pause);
                (hosts, _) = unpoisoned(woken);
            } else if pace.in_flight >= pace.most_in_flight {
                let woken = self.changed.wait(hosts);
                hosts = unpoisoned(woken);
            } else {
                pace.in_flight += 1;
                return Turn {
                    throttle: self,
                    host,
                    round: pace.round,
                };
            }
        }
    }

    fn hosts(&self) -> MutexGuard<'_, HashMap<String, Pace>> {
        lock(&self.hosts)
    }
}

impl Turn<'_> {
    /// Only for a reply that ends a request. If a redirect counted, one that leads to a refusal
    /// would be followed for ever.
    pub fn answered(self) {
        self.update(|pace| pace.note_answer());
    }

    /// `asked` is the wait that the server named.
    pub fn refused(self, asked: Duration) -> Verdict {
        let patience = self.throttle.patience;
        self.update(|pace| pace.note_refusal(self.round, asked, patience, Instant::now()))
    }

    fn update<T>(&self, change: impl FnOnce(&mut Pace) -> T) -> T {
        let mut hosts = self.throttle.hosts();
        let entry = hosts.entry(self.host.to_owned());
        change(entry.or_insert_with(|| Pace::new(Instant::now())))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.update(|pace| pace.in_flight -= 1);
        self.throttle.changed.notify_all();
    }
}

impl Pace {
    fn new(now: Instant) -> Self {
        Self {
            in_flight: 0,
            most_in_flight: REQUESTS_PER_HOST,
            resume_at: now,
            round: 0,
            pauses_in_a_row: 0,
            answers_in_a_row: 0,
            refusing_since: None,
        }
    }

    fn note_answer(&mut self) {
        self.refusing_since = None;
        self.pauses_in_a_row = 0;
        self.answers_in_a_row += 1;
        if self.answers_in_a_row == ANSWERS_TO_WIDEN {
            self.answers_in_a_row = 0;
            self.most_in_flight = (self.most_in_flight + 1).min(REQUESTS_PER_HOST);
        }
    }

    fn note_refusal(
        &mut self,
        round: u64,
        asked: Duration,
        patience: Duration,
        now: Instant,
    ) -> Verdict {
        self.answers_in_a_row = 0;
        if now - *self.refusing_since.get_or_insert(now) > patience {
            return Verdict::GiveUp;
        }
        let mut pause = asked;
        if round == self.round {
            pause = pause.max(backoff(self.pauses_in_a_row));
            self.round += 1;
            self.pauses_in_a_row += 1;
            self.most_in_flight = self.most_in_flight.div_ceil(2);
        }
        self.resume_at = self.resume_at.max(now + pause);
        Verdict::TryAgain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const PATIENCE: Duration = Duration::from_secs(120);

    #[test]
    fn requests_that_were_sent_together_slow_the_host_once() {
        let now = Instant::now();
        let mut pace = Pace::new(now);
        for asked in [2, 5, 3] {
            pace.note_refusal(0, SECOND * asked, PATIENCE, now);
        }
        assert_eq!(pace.most_in_flight, REQUESTS_PER_HOST / 2);
        assert_eq!(pace.resume_at, now + SECOND * 5);
    }

    #[test]
    fn a_host_goes_down_to_one_request_and_recovers() {
        let now = Instant::now();
        let mut pace = Pace::new(now);
        for round in 0..10 {
            pace.note_refusal(round, Duration::ZERO, PATIENCE, now);
        }
        assert_eq!(pace.most_in_flight, 1);
        assert!(pace.resume_at > now + SECOND);

        (0..1000).for_each(|_| pace.note_answer());
        assert_eq!(pace.most_in_flight, REQUESTS_PER_HOST);
    }

    #[test]
    fn only_time_without_any_answer_ends_the_attempts() {
        let start = Instant::now();
        let mut pace = Pace::new(start);
        let refuse_at = |pace: &mut Pace, second| {
            pace.note_refusal(pace.round, SECOND, PATIENCE, start + SECOND * second)
        };
        for second in 0..=120 {
            assert_eq!(refuse_at(&mut pace, second), Verdict::TryAgain);
        }
        assert_eq!(refuse_at(&mut pace, 121), Verdict::GiveUp);
        pace.note_answer();
        assert_eq!(refuse_at(&mut pace, 122), Verdict::TryAgain);
    }
}
