//! Starts children, with or without a person to answer them, and stops them.

use std::fs::File;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

use super::error::ChildError;
use super::output::{self, Output};
use super::private_folder::{PrivateFolder, sweep_private_folders};
use super::terminal::{Terminal, TerminalGuard};
use super::time_limits::TimeLimit;
use crate::os::{self, Guardian};

#[derive(Default)]
pub struct Children {
    guardian: Guardian,
    private: PrivateFolder,
    terminal: Terminal,
}

impl Children {
    /// Runs a child that cannot prompt. It is stopped, with all that it started, after `silence`
    /// without output, or after ten times that in all. `None` stands for half an hour.
    pub fn run(
        &self,
        command: &mut Command,
        silence: Option<Duration>,
    ) -> Result<Output, ChildError> {
        self.detach(command);
        self.supervise(command, Some(TimeLimit::bounded(silence)))
    }

    /// As `run`, for a transfer of any size. It may go on for as long as it reports progress.
    pub fn run_transfer(
        &self,
        command: &mut Command,
        silence: Option<Duration>,
    ) -> Result<Output, ChildError> {
        self.detach(command);
        self.supervise(command, Some(TimeLimit::for_transfer(silence)))
    }

    /// As `run`, with the output in `file` instead of in memory.
    pub fn run_into(&self, command: &mut Command, file: File) -> Result<Output, ChildError> {
        let limit = TimeLimit::bounded(None);
        self.detach(command);
        self.supervise_with_streams(command, Some(limit), Stdio::null(), file.into())
    }

    /// As `run`, for a program that may have to be unlocked and has no known way to say so. If it
    /// fails and there is a terminal, it runs once more on that.
    pub fn run_or_ask(
        &self,
        command: impl Fn() -> Command,
        silence: Duration,
        reason: String,
    ) -> Result<Output, ChildError> {
        let output = self.run(&mut command(), Some(silence))?;
        if output.succeeded || output.timed_out || !self.has_terminal() {
            return Ok(output);
        }
        self.run_on_terminal(&mut command(), reason)
    }

    /// As `run_or_ask`, with a line's worth of `question` as its input. A failure that `is_answer` is not tried again.
    pub fn question(
        &self,
        command: impl Fn() -> Command,
        question: &str,
        is_answer: impl Fn(&Output) -> bool,
        silence: Duration,
        reason: String,
    ) -> Result<Output, ChildError> {
        let attempt = |mut command: Command, limit| {
            let input = input_of(question).map_err(|cause| {
                ChildError::new(&command.get_program().to_string_lossy(), cause)
            })?;
            self.supervise_with_streams(&mut command, limit, input, Stdio::piped())
        };
        let mut detached = command();
        self.detach(&mut detached);
        let output = attempt(detached, Some(TimeLimit::bounded(Some(silence))))?;
        if output.succeeded || output.timed_out || is_answer(&output) || !self.has_terminal() {
            return Ok(output);
        }
        let _terminal = self.take_terminal(reason);
        attempt(command(), None)
    }

    /// Runs a child that may ask a person. It waits for the terminal, and has no time limit.
    pub fn run_on_terminal(
        &self,
        command: &mut Command,
        reason: impl Into<String>,
    ) -> Result<Output, ChildError> {
        let _terminal = self.take_terminal(reason);
        self.supervise(command, None)
    }

    /// Whether there is a terminal on which a person could answer a child.
    pub fn has_terminal(&self) -> bool {
        self.terminal.exists()
    }

    /// Has `listener` called with the reason when the terminal is taken, and with `None` when it
    /// is given back. The taker goes on only after the call returns.
    pub fn on_terminal(&self, listener: Box<dyn Fn(Option<String>) + Send + Sync>) {
        self.terminal.listen(listener);
    }

    /// Waits until nobody else has the terminal. The holder must not wait for a task.
    pub fn take_terminal(&self, reason: impl Into<String>) -> TerminalGuard<'_> {
        self.terminal.take(reason.into())
    }

    /// A folder for files that hold secrets. It is removed even if tfinit is killed.
    pub fn private_folder(&self) -> Result<TempDir, ChildError> {
        self.guardian.start(self.private.path());
        Ok(self.private.subfolder()?)
    }

    /// Stops what still runs, and removes the private folders of this run and of dead ones.
    pub fn dismiss(&self) {
        self.private.remove();
        self.guardian.dismiss();
        sweep_private_folders();
    }

    pub(super) fn detach(&self, command: &mut Command) {
        os::give_own_group(command, self.has_terminal());
    }

    /// A child with a time limit must have been detached.
    fn supervise(
        &self,
        command: &mut Command,
        limit: Option<TimeLimit>,
    ) -> Result<Output, ChildError> {
        self.supervise_with_streams(command, limit, Stdio::null(), Stdio::piped())
    }

    fn supervise_with_streams(
        &self,
        command: &mut Command,
        limit: Option<TimeLimit>,
        stdin: Stdio,
        stdout: Stdio,
    ) -> Result<Output, ChildError> {
        let program = command.get_program().to_string_lossy().into_owned();
        self.guardian.start(self.private.path());
        command.stdin(stdin).stdout(stdout).stderr(Stdio::piped());
        self.guardian
            .spawn(command, limit.is_some())
            .and_then(|mut ward| output::collect(&mut ward.child, limit))
            .map_err(|cause| ChildError::new(&program, cause))
    }
}

/// `text` must fit a pipe's buffer, as nobody reads it yet.
fn input_of(text: &str) -> io::Result<Stdio> {
    let (outlet, mut inlet) = io::pipe()?;
    inlet.write_all(text.as_bytes())?;
    Ok(outlet.into())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::os::shell;

    const SHORT: Option<Duration> = Some(Duration::from_millis(200));

    #[test]
    fn a_child_that_never_ends_is_stopped_whatever_it_does() {
        let children = Children::default();
        for script in [
            "sleep 600",
            "exec >&- 2>&-; sleep 600",
            "while :; do echo waiting >&2; sleep 0.01; done",
        ] {
            let output = children.run(&mut shell(script), SHORT).unwrap();
            assert!(output.timed_out && !output.succeeded, "{script}");
        }
    }

    #[test]
    fn a_daemon_that_keeps_the_streams_open_is_not_waited_for() {
        let mut command = shell("sleep 600 & echo $!");
        let output = Children::default().run(&mut command, None).unwrap();
        assert!(output.succeeded);
        let daemon = String::from_utf8(output.stdout).unwrap();
        let was_alive = shell(&format!("kill {daemon}")).status().unwrap().success();
        assert!(was_alive);
    }
}
