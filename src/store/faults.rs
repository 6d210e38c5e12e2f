//! Lets tests kill or fail a run at each change to the disk in turn. Only test builds have this.
//!
//! `TFINIT_TEST_FAULT=KIND:N` counts changes from 1. `kill` aborts at the Nth, `fail` fails the Nth, and `full`
//! fails every one from the Nth on.

use std::io;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

static STEPS: AtomicU64 = AtomicU64::new(0);
static FAULT: LazyLock<Option<(String, u64)>> = LazyLock::new(|| {
    let setting = std::env::var("TFINIT_TEST_FAULT").ok()?;
    let (kind, step) = setting.split_once(':')?;
    Some((kind.to_owned(), step.parse().ok()?))
});

pub(super) fn step() -> io::Result<()> {
    let Some((kind, chosen)) = &*FAULT else {
        return Ok(());
    };
    let step = STEPS.fetch_add(1, Ordering::SeqCst) + 1;
    if step == *chosen {
        eprintln!("injected fault");
    }
    match kind.as_str() {
        // Exiting runs no destructors, so it leaves what a kill would.
        "kill" if step >= *chosen => std::process::exit(137),
        "fail" if step == *chosen => Err(io::Error::other("injected failure")),
        "full" if step >= *chosen => Err(io::ErrorKind::StorageFull.into()),
        _ => Ok(()),
    }
}
