//! How long each kind of child may stay silent, and how long it may run in all.
//!
//! `stall` is how long a connection may stay silent, which the user can set.

use std::time::Duration;

pub const GIT_CONFIG: Duration = Duration::from_secs(60);
/// A version manager may install the engine before it answers.
pub const ENGINE_VERSION: Duration = Duration::from_secs(5 * 60);
/// For a child that may work for long without a word, as a large checkout does.
const LOCAL_WORK: Duration = Duration::from_secs(30 * 60);
/// A child that keeps printing gets this many times as long as a silent one.
const MOST_SILENCES: u32 = 10;

/// For a fetch, which reports its progress.
pub fn git_fetch(stall: Duration) -> Duration {
    stall * 6
}

/// For a program that fetches credentials.
pub fn credentials(stall: Duration) -> Duration {
    stall * 6
}

/// For work on the network that reports no progress: git's submodules, hg, and the engine at a backend.
pub fn silent_transfer(stall: Duration) -> Duration {
    stall * 60
}

#[derive(Clone, Copy)]
pub(super) struct TimeLimit {
    silence: Duration,
    in_all: Duration,
}

impl TimeLimit {
    /// `None` stands for half an hour.
    pub fn bounded(silence: Option<Duration>) -> Self {
        let silence = silence.unwrap_or(LOCAL_WORK);
        Self {
            silence,
            in_all: silence.saturating_mul(MOST_SILENCES),
        }
    }

    /// A transfer may be of any size, so it goes on for as long as it reports progress.
    pub fn for_transfer(silence: Option<Duration>) -> Self {
        Self {
            in_all: Duration::MAX,
            ..Self::bounded(silence)
        }
    }

    pub fn is_too_silent(self, since_output: Duration) -> bool {
        since_output > self.silence
    }

    pub fn is_too_long(self, since_start: Duration) -> bool {
        since_start > self.in_all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::environment::Environment;
    use crate::source::retry::RetryPolicy;

    const SECOND: Duration = Duration::from_secs(1);

    /// The table of `docs/security.md`, in seconds.
    #[test]
    fn a_child_is_stopped_just_after_its_stated_silence_or_ten_times_that() {
        let stall = RetryPolicy::new(&Environment::default(), false).stall;
        for (silence, seconds) in [
            (Some(git_fetch(stall)), 60),
            (Some(silent_transfer(stall)), 600),
            (None, 1800),
            (Some(GIT_CONFIG), 60),
            (Some(credentials(stall)), 60),
            (Some(ENGINE_VERSION), 300),
        ] {
            let limit = TimeLimit::bounded(silence);
            let stated = SECOND * seconds;
            assert!(!limit.is_too_silent(stated) && limit.is_too_silent(stated + SECOND));
            assert!(!limit.is_too_long(stated * 10) && limit.is_too_long(stated * 10 + SECOND));
        }
    }

    #[test]
    fn a_transfer_is_stopped_only_by_silence() {
        let limit = TimeLimit::for_transfer(None);
        assert!(!limit.is_too_long(Duration::MAX));
        assert!(!limit.is_too_silent(SECOND * 1800) && limit.is_too_silent(SECOND * 1801));
    }
}
