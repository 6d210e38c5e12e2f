//! Ways to make the server misbehave, and which requests they hit.

use std::sync::Mutex;
use std::time::Duration;

use crate::model::sync::lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Answers with this status and no body.
    Status(u16),
    /// As `Status`, with a `Retry-After` header.
    RetryAfter { status: u16, seconds: u64 },
    /// Announces the whole body, sends half and hangs up.
    Truncate,
    /// Flips one bit in the middle of the body.
    Corrupt,
    /// Sends half of the body, then nothing until the client hangs up.
    Stall,
    /// Answers correctly, but late.
    Delay(Duration),
}

struct Rule {
    pattern: String,
    fault: Fault,
    remaining: Option<usize>,
}

#[derive(Default)]
pub struct Faults(Mutex<Vec<Rule>>);

impl Faults {
    pub fn add(&self, pattern: &str, fault: Fault, count: Option<usize>) {
        lock(&self.0).push(Rule {
            pattern: pattern.to_owned(),
            fault,
            remaining: count,
        });
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    /// The fault for one request, which uses up one of its count.
    pub fn take(&self, target: &str) -> Option<Fault> {
        let mut rules = lock(&self.0);
        let rule = rules
            .iter_mut()
            .find(|rule| rule.remaining != Some(0) && target.contains(&rule.pattern))?;
        rule.remaining = rule.remaining.map(|count| count - 1);
        Some(rule.fault)
    }
}
