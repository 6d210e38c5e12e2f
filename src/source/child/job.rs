//! A command of the user's. It may be an `apply`, so it has no time limit and goes on if tfinit dies.

use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::capture::{Capture, Captured};
use super::children::Children;
use super::error::ChildError;
use super::output::LONGEST_AFTERMATH;
use crate::os::{self, StopSignal};

#[derive(Clone, Copy, PartialEq)]
pub enum Streams {
    /// stderr goes into stdout, which keeps their order.
    Merged,
    Apart,
}

pub struct Job {
    child: Child,
    program: String,
    stdout: Capture,
    stderr: Option<Capture>,
    started: Instant,
    /// When the child itself was seen to have ended.
    exited: Option<Instant>,
    was_terminated: bool,
}

pub struct Ended {
    pub status: ExitStatus,
    pub elapsed: Duration,
    pub stdout: Captured,
    /// `None` if the streams were merged.
    pub stderr: Option<Captured>,
}

impl Job {
    /// The job has no input and no terminal.
    pub fn start(
        mut command: Command,
        streams: Streams,
        children: &Children,
    ) -> Result<Self, ChildError> {
        let program = command.get_program().to_string_lossy().into_owned();
        let (stdout, inlet) = Capture::start()?;
        let apart = (streams == Streams::Apart)
            .then(Capture::start)
            .transpose()?;
        let (stderr, error_inlet) = apart.unzip();
        command
            .stdin(Stdio::null())
            .stdout(inlet.to_stdio()?)
            .stderr(error_inlet.as_ref().unwrap_or(&inlet).to_stdio()?);
        // Outside tfinit's group it gets only the signals that `stop` sends. On Windows the console sends Ctrl-C.
        children.detach(&mut command);
        Ok(Self {
            child: command
                .spawn()
                .map_err(|cause| ChildError::new(&program, cause))?,
            program,
            stdout,
            stderr,
            started: Instant::now(),
            exited: None,
            was_terminated: false,
        })
    }

    /// On Unix it is also the id of the job's process group.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Signals the job with all that it started, as a terminal would.
    pub fn stop(&mut self, signal: StopSignal) {
        // The id of a child that has been waited for may be another's by now.
        if self.exited.is_none() {
            self.was_terminated = signal == StopSignal::Terminate;
            os::signal_group(&self.child, signal);
        }
    }

    /// It never blocks.
    pub fn has_ended(&mut self) -> bool {
        if matches!(self.child.try_wait(), Ok(None)) {
            return false;
        }
        let exited = *self.exited.get_or_insert_with(Instant::now);
        let is_closed =
            self.stdout.is_closed() && self.stderr.as_mut().is_none_or(Capture::is_closed);
        // A shell dies of SIGTERM at once, while the engine below it still saves its state.
        is_closed || (!self.was_terminated && exited.elapsed() > LONGEST_AFTERMATH)
    }

    /// For a job that has ended.
    pub fn finish(mut self) -> Result<Ended, ChildError> {
        let status = self.child.wait();
        Ok(Ended {
            status: status.map_err(|cause| ChildError::new(&self.program, cause))?,
            elapsed: self.exited.unwrap_or_else(Instant::now) - self.started,
            stdout: self.stdout.finish(),
            stderr: self.stderr.map(Capture::finish),
        })
    }
}
