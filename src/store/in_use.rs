//! How runs, which share the cache, take turns with pruning, which needs it alone.
//!
//! Safety rests on `in-use.lock` only. That lock is not fair, though: while runs overlap, an
//! exclusive waiter never gets it. So such a waiter also locks `gate.lock`, which new runs wait for.
//! A release that does not know the gate can delay pruning, and is as safe as before.
//!
//! A run that is inside may depend on one at the gate, as when an engine's wrapper starts tfinit.
//! A run that sees this passes the gate. Since it cannot always be seen, the waiter also opens the
//! gate from time to time. It keeps it closed twice as long each time, so as to outlast long runs.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use super::layout::{GATE, IN_USE};
use super::lock::{FileLock, Waiting};
use crate::model::file_error::FileError;
use crate::os;

const FIRST_CLOSURE: Duration = Duration::from_secs(15);
const LONGEST_CLOSURE: Duration = Duration::from_secs(30 * 60);
/// The gate stays open long enough for every waiting process to wake.
const OPENING: Duration = Duration::from_millis(250);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// While this lives, no run uses the cache.
pub struct Exclusive {
    // Fields drop in order, so a run that the gate lets through finds the cache free.
    _in_use: FileLock,
    _gate: Option<FileLock>,
}

/// Joins the runs that use the cache at `base`. `in_use` is that cache's opened `in-use.lock`.
pub fn share(base: &Path, in_use: FileLock, waiting: Waiting) -> Result<FileLock, FileError> {
    const SUBJECT: &str = "the cache to be pruned";
    if let Some(gate) = FileLock::open_existing(&base.join(GATE))
        && !gate.try_shared()
        && !os::is_open_in_an_ancestor(&base.join(IN_USE))
    {
        // The gate only orders waiters, so a failure to lock it harms nothing.
        let _ = gate.shared(SUBJECT, waiting);
    }
    in_use.shared(SUBJECT, waiting)
}

/// Waits until no run uses the cache at `base`, and holds new ones back meanwhile.
pub fn exclude_runs(base: &Path, waiting: Waiting) -> Result<Exclusive, FileError> {
    exclude_runs_closing_for(FIRST_CLOSURE, base, waiting)
}

fn exclude_runs_closing_for(
    mut closure: Duration,
    base: &Path,
    waiting: Waiting,
) -> Result<Exclusive, FileError> {
    let in_use = FileLock::open(&base.join(IN_USE))?;
    let mut gate = None;
    let mut closed_at = Instant::now();
    let mut is_announced = false;
    while !in_use.try_acquire()? {
        if gate.is_none() {
            gate = try_close_gate(base);
            closed_at = Instant::now();
        } else if closed_at.elapsed() >= closure {
            gate = None;
            closure = LONGEST_CLOSURE.min(closure * 2);
            thread::sleep(OPENING);
        }
        if !is_announced {
            waiting("other runs to finish with the cache");
            is_announced = true;
        }
        thread::sleep(POLL_INTERVAL);
    }
    Ok(Exclusive {
        _in_use: in_use,
        _gate: gate,
    })
}

/// Fails while a run is passing through, or while another waiter has closed it.
fn try_close_gate(base: &Path) -> Option<FileLock> {
    let gate = FileLock::open(&base.join(GATE)).ok()?;
    gate.try_acquire().ok()?.then_some(gate)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The outer run ends only after the inner one, and nothing shows that they are related.
    #[test]
    fn gate_opens_for_a_run_that_another_waits_for() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path();
        let enter = || share(base, FileLock::open(&base.join(IN_USE)).unwrap(), |_| ()).unwrap();
        let is_closed =
            || FileLock::open_existing(&base.join(GATE)).is_some_and(|gate| !gate.try_shared());

        let outer = enter();
        thread::scope(|scope| {
            let closure = Duration::from_millis(50);
            let prune = scope.spawn(move || exclude_runs_closing_for(closure, base, |_| ()));
            while !is_closed() {
                thread::yield_now();
            }
            let inner = enter();
            assert!(!prune.is_finished());
            drop(inner);
            drop(outer);
            assert!(prune.join().unwrap().is_ok());
        });
    }
}
