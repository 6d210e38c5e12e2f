//! Collects what a child prints, until it ends or its time is up.

use std::io;
use std::process::Child;
use std::time::{Duration, Instant};

use super::time_limits::TimeLimit;
use crate::os::{Pipes, Stream};

const KEPT_ERROR_BYTES: usize = 16 << 10;
const KEPT_ERROR_LINES: usize = 8;
const MOST_OUTPUT_BYTES: usize = 256 << 20;
/// A child may leave a daemon behind that holds its output open.
pub(super) const LONGEST_AFTERMATH: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(100);

pub struct Output {
    pub succeeded: bool,
    /// The child ran into its time limit, and was stopped.
    pub timed_out: bool,
    pub stdout: Vec<u8>,
    /// Its last lines, without progress meters.
    pub stderr: String,
}

/// The child may still be running afterwards.
pub(super) fn collect(child: &mut Child, limit: Option<TimeLimit>) -> io::Result<Output> {
    let mut is_stdout_open = child.stdout.is_some();
    let mut pipes = Pipes::of(child)?;
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();

    let mut is_stderr_open = true;
    let started = Instant::now();
    let mut last_heard = started;
    let mut pause = Duration::from_micros(50);
    let status = loop {
        // An SSH control master keeps the error stream open after git has ended, so only the
        // output must be whole. All that an ended child wrote is already in the pipe.
        let status = if is_stdout_open && last_heard.elapsed() < LONGEST_AFTERMATH {
            None
        } else {
            child.try_wait()?
        };
        if limit.is_some_and(|limit| limit.is_too_long(started.elapsed())) {
            break child.try_wait()?;
        }
        let chunk = if is_stdout_open || is_stderr_open {
            pipes.read(if status.is_some() { Pipes::LAG } else { POLL })?
        } else {
            None
        };
        let Some(chunk) = chunk else {
            if status.is_some()
                || limit.is_some_and(|limit| limit.is_too_silent(last_heard.elapsed()))
            {
                break status;
            }
            if !is_stdout_open && !is_stderr_open {
                // A child closes its streams just before it ends, but it may also live on.
                std::thread::sleep(pause);
                pause = POLL.min(pause * 2);
            }
            continue;
        };
        last_heard = Instant::now();
        match chunk.stream {
            Stream::Stdout => {
                is_stdout_open = !chunk.bytes.is_empty();
                stdout.extend(chunk.bytes);
            }
            Stream::Stderr => {
                is_stderr_open = !chunk.bytes.is_empty();
                stderr.extend(chunk.bytes);
                stderr.drain(..stderr.len().saturating_sub(KEPT_ERROR_BYTES));
            }
        }
        if stdout.len() > MOST_OUTPUT_BYTES {
            return Err(io::Error::other("it prints without end"));
        }
    };
    if status.is_none() {
        let was_silent = limit.is_some_and(|limit| limit.is_too_silent(last_heard.elapsed()));
        let cause = if was_silent {
            "a long silence"
        } else {
            "running for too long"
        };
        stderr.extend(format!("\nIt was stopped after {cause}.").bytes());
    }
    Ok(Output {
        succeeded: status.is_some_and(|status| status.success()),
        timed_out: status.is_none(),
        stdout,
        stderr: last_lines(&stderr),
    })
}

fn last_lines(stderr: &[u8]) -> String {
    let stderr = String::from_utf8_lossy(stderr);
    let lines: Vec<_> = stderr
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.contains("% ("))
        .collect();
    lines[lines.len().saturating_sub(KEPT_ERROR_LINES)..].join("\n")
}
