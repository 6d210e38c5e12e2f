//! A simulated network link, shared by all connections.

use std::time::{Duration, Instant};

/// Idle time that a sender may make up for. Without it, every overslept pause would lower the speed.
const BURST: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Link {
    pub round_trip: Duration,
    /// Per second; zero means no limit.
    pub megabits: u64,
    busy_until: Option<Instant>,
}

impl Link {
    /// Queues `bytes` behind what is already on the link, and returns the wait until they are through.
    pub fn reserve(&mut self, bytes: u64) -> Duration {
        self.reserve_at(Instant::now(), bytes)
    }

    fn reserve_at(&mut self, now: Instant, bytes: u64) -> Duration {
        let Some(nanos) = bytes.saturating_mul(8_000).checked_div(self.megabits) else {
            return Duration::ZERO;
        };
        let earliest = now.checked_sub(BURST).unwrap_or(now);
        let done =
            self.busy_until.map_or(now, |busy| busy.max(earliest)) + Duration::from_nanos(nanos);
        self.busy_until = Some(done);
        done.saturating_duration_since(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn senders_queue_behind_each_other() {
        let mut link = Link {
            megabits: 8,
            ..Link::default()
        };
        let now = Instant::now();
        assert_eq!(link.reserve_at(now, 1_000_000), Duration::from_secs(1));
        assert_eq!(link.reserve_at(now, 500_000), Duration::from_millis(1_500));
        assert_eq!(
            link.reserve_at(now + Duration::from_secs(60), 1_000_000),
            Duration::from_secs(1) - BURST
        );
        assert_eq!(Link::default().reserve_at(now, 1_000_000), Duration::ZERO);
    }
}
