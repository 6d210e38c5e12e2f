//! This process: its limits, its terminal, and the signals that it gets.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::os::system::{SYSTEM, System};
use crate::os::types::StopSignal;

/// Runs the whole program, with the room that Linux gives one.
pub fn run_program(program: impl FnOnce() -> ExitCode + Send) -> ExitCode {
    // macOS starts a program with 256, which would allow a quarter of the downloads at once.
    const OPEN_FILES: u64 = 1024;
    if SYSTEM == System::MacOs {
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let most = maximum.unwrap_or(OPEN_FILES).min(OPEN_FILES);
        let current = current.map(|current| current.max(most));
        let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    }
    program()
}

pub fn open_file_limit() -> Option<u64> {
    getrlimit(Resource::Nofile).current
}

pub fn process_limit() -> Option<u64> {
    getrlimit(Resource::Nproc).current
}

/// git and ssh prompt on the controlling terminal, wherever the standard streams lead.
pub fn has_terminal() -> bool {
    std::fs::File::open("/dev/tty").is_ok()
}

/// Has the terminal obey escape sequences. False if it cannot.
pub fn enable_colors() -> bool {
    true
}

/// Replaces this process, which keeps streams, signals and the exit status intact. It returns only if that fails.
pub fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// Notes a request to stop, for a run that must not simply die of it.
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
