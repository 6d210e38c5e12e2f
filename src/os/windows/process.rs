//! This process: its limits, its console, and the events that the console sends.

use std::io::{self, IsTerminal};
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode,
    SetConsoleCtrlHandler, SetConsoleMode,
};
use windows_sys::core::BOOL;

use crate::os::types::StopSignal;

static WAS_CTRL_C: AtomicBool = AtomicBool::new(false);
static WAS_CTRL_BREAK: AtomicBool = AtomicBool::new(false);

/// The first thread has 1 MiB of stack, which the deepest nesting that the parsers allow would overflow.
pub fn run_program(program: impl FnOnce() -> ExitCode + Send) -> ExitCode {
    const STACK: usize = 16 << 20;
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK);
        match builder.spawn_scoped(scope, program) {
            Ok(thread) => thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => {
                eprintln!("error: Cannot start a thread: {error}");
                ExitCode::FAILURE
            }
        }
    })
}

pub fn open_file_limit() -> Option<u64> {
    None
}

pub fn process_limit() -> Option<u64> {
    None
}

/// A CI job has a console too, which nobody sees. So one of the standard streams must lead to it.
pub fn has_terminal() -> bool {
    io::stdin().is_terminal() || io::stdout().is_terminal() || io::stderr().is_terminal()
}

pub fn enable_colors() -> bool {
    let streams = [io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    streams.into_iter().all(enable_colors_on)
}

/// A stream that is no console, as in Git Bash, needs nothing.
fn enable_colors_on(stream: RawHandle) -> bool {
    let mut mode = 0;
    // SAFETY: Both calls take any handle, and `mode` outlives the first.
    unsafe {
        GetConsoleMode(stream, &raw mut mode) == 0
            || SetConsoleMode(stream, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0
    }
}

/// No process can be replaced, so this one waits. The child hears Ctrl-C itself, and may need long to save its state.
pub fn become_program(command: &mut Command) -> io::Error {
    match Interruption::catch().and_then(|_| command.status()) {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

pub struct Interruption(());

impl Interruption {
    pub fn catch() -> io::Result<Self> {
        // SAFETY: The handler is a function that only sets flags.
        match unsafe { SetConsoleCtrlHandler(Some(note_event), 1) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(Self(())),
        }
    }

    pub fn take(&self) -> Option<StopSignal> {
        let has_come = |flag: &AtomicBool| flag.swap(false, Ordering::Relaxed);
        match (has_come(&WAS_CTRL_C), has_come(&WAS_CTRL_BREAK)) {
            (true, _) => Some(StopSignal::Interrupt),
            (false, true) => Some(StopSignal::Terminate),
            (false, false) => None,
        }
    }
}

/// Other events, such as the closing of the window, end the process whatever this answers.
extern "system" fn note_event(event: u32) -> BOOL {
    match event {
        CTRL_C_EVENT => WAS_CTRL_C.store(true, Ordering::Relaxed),
        CTRL_BREAK_EVENT => WAS_CTRL_BREAK.store(true, Ordering::Relaxed),
        _ => return 0,
    }
    1
}
