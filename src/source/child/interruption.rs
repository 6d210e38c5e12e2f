//! Notes a request to stop, for a run that must not simply die of it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};

#[derive(Clone, Copy, PartialEq)]
pub enum StopSignal {
    /// Ctrl-C.
    Interrupt,
    /// How CI systems cancel a job.
    Terminate,
}

#[derive(Default)]
pub struct Interruption {
    interrupt: Arc<AtomicBool>,
    terminate: Arc<AtomicBool>,
}

impl Interruption {
    /// From now on, neither signal ends the process.
    pub fn catch() -> io::Result<Self> {
        let caught = Self::default();
        signal_hook::flag::register(SIGINT, caught.interrupt.clone())?;
        signal_hook::flag::register(SIGTERM, caught.terminate.clone())?;
        Ok(caught)
    }

    /// A signal that has come since the last call.
    pub fn take(&self) -> Option<StopSignal> {
        let has_come = |flag: &AtomicBool| flag.swap(false, Ordering::Relaxed);
        match (has_come(&self.interrupt), has_come(&self.terminate)) {
            (true, _) => Some(StopSignal::Interrupt),
            (false, true) => Some(StopSignal::Terminate),
            (false, false) => None,
        }
    }
}
