//! How long to wait for the network, and how often to try again.

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use crate::config::environment::Environment;
use crate::model::diagnostic::{Diagnose, Diagnostic};

/// A server that asks for a longer wait is taken to be down.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct RetryPolicy {
    pub retries: u32,
    /// How long a connection may stay silent.
    pub stall: Duration,
    pub is_offline: bool,
}

/// The outcome of one attempt that failed.
pub enum Failure<E> {
    /// Another attempt would fail in the same way.
    Final(E),
    /// Another attempt may succeed. The duration is the wait that the server asked for.
    Passing(E, Option<Duration>),
}

impl<E> From<E> for Failure<E> {
    fn from(error: E) -> Self {
        Self::Final(error)
    }
}

/// Something needs the network, and `-offline` forbids it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("The cache has no answer for {subject} and the network is off.")]
pub struct Offline {
    subject: String,
}

impl Diagnose for Offline {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("Not available offline", self).hint(
            "run once without -offline, or `tfinit cache import` an export from a machine that can; \
             what is locked, or pinned to an exact version or a commit, then stays available",
        )
    }
}

impl RetryPolicy {
    pub fn new(environment: &Environment, is_offline: bool) -> Self {
        let positive_number = |name| {
            let number = environment.get(name)?.parse::<u32>().ok()?;
            (number > 0).then_some(number)
        };
        let retries = positive_number("TF_REGISTRY_DISCOVERY_RETRY").unwrap_or(0);
        let stall_seconds = positive_number("TF_REGISTRY_CLIENT_TIMEOUT").unwrap_or(10);
        Self {
            retries: retries.clamp(3, 100),
            stall: Duration::from_secs(stall_seconds.into()),
            is_offline,
        }
    }

    /// How long a package may take to begin: ten minutes by default.
    pub(super) fn first_byte(self) -> Duration {
        self.stall * 60
    }

    /// How long a small reply may take in all, since a server that drips bytes never stalls.
    pub(super) fn whole_reply(self) -> Duration {
        self.stall * 30
    }

    /// How long a host may answer nothing but 429: two minutes by default.
    pub(super) fn rate_limit(self) -> Duration {
        self.stall * 12
    }

    /// The error keeps `subject` as it prints, so an address must come as a `SecretUrl`.
    pub fn require_network(self, subject: impl Display) -> Result<(), Offline> {
        if self.is_offline {
            let subject = subject.to_string();
            return Err(Offline { subject });
        }
        Ok(())
    }

    /// Repeats `attempt` until it succeeds, fails for good, or has used up the retries.
    pub fn persist<T, E>(self, mut attempt: impl FnMut() -> Result<T, Failure<E>>) -> Result<T, E> {
        let mut failures = 0;
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(failure) => self.pause(&mut failures, failure)?,
            }
        }
    }

    /// Waits before another attempt, or gives up with the failure's error.
    pub fn pause<E>(self, failures: &mut u32, failure: Failure<E>) -> Result<(), E> {
        let (error, requested_wait) = match failure {
            Failure::Final(error) => return Err(error),
            Failure::Passing(error, requested_wait) => (error, requested_wait),
        };
        let wait = requested_wait.unwrap_or_else(|| backoff(*failures));
        if *failures >= self.retries || wait > LONGEST_WAIT {
            return Err(error);
        }
        std::thread::sleep(wait);
        *failures += 1;
        Ok(())
    }
}

/// The wait doubles with each failure. Jitter keeps a fleet of jobs from coming back all at once.
pub(super) fn backoff(failures: u32) -> Duration {
    let jitter = RandomState::new().hash_one(failures) % 100;
    Duration::from_millis((200 + jitter) << failures.min(5))
}
