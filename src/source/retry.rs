//! How long to wait for the network, and how often to try again.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use crate::config::environment::Environment;
use crate::model::diagnostic::{Diagnostic, Result};

/// A server that asks for a longer wait is taken to be down.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub struct Patience {
    pub retries: u32,
    /// How long a connection may stay silent.
    pub stall: Duration,
    pub is_offline: bool,
}

pub enum Failure {
    Final(Diagnostic),
    /// With the wait that the server asked for.
    Passing(Diagnostic, Option<Duration>),
}

impl<E: Into<Diagnostic>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Final(error.into())
    }
}

impl Patience {
    pub fn new(environment: &Environment, is_offline: bool) -> Self {
        let number = |name| {
            environment
                .get(name)
                .and_then(|text| text.parse::<u32>().ok())
                .filter(|&number| number > 0)
        };
        let stall = Duration::from_secs(number("TF_REGISTRY_CLIENT_TIMEOUT").unwrap_or(10).into());
        Self {
            retries: number("TF_REGISTRY_DISCOVERY_RETRY")
                .unwrap_or(0)
                .clamp(3, 100),
            stall,
            is_offline,
        }
    }

    pub fn require_network(self, address: &str) -> Result<()> {
        if !self.is_offline {
            return Ok(());
        }
        Err(Diagnostic::error("Not available offline", format!("The cache has no answer for {address} and the network is off."))
            .hint("run once without -offline; what is locked, or pinned to an exact version or a commit, then stays available"))
    }

    pub fn persist<T>(self, mut attempt: impl FnMut() -> Result<T, Failure>) -> Result<T> {
        let mut failures = 0;
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(failure) => self.pause(&mut failures, failure)?,
            }
        }
    }

    /// Waits before another attempt, or gives up with the failure's error.
    pub fn pause(self, failures: &mut u32, failure: Failure) -> Result<()> {
        match failure {
            Failure::Passing(_, asked)
                if *failures < self.retries && asked.is_none_or(|wait| wait <= LONGEST_WAIT) =>
            {
                // Jitter keeps a fleet of jobs from coming back all at once.
                let jitter = RandomState::new().hash_one(*failures) % 100;
                std::thread::sleep(
                    asked.unwrap_or(Duration::from_millis((200 + jitter) << (*failures).min(5))),
                );
                *failures += 1;
                Ok(())
            }
            Failure::Final(error) | Failure::Passing(error, _) => Err(error),
        }
    }
}
