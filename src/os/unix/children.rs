//! Finds programs, starts them, and sees that they end.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::{Pid, Signal, kill_process_group};

use crate::os::types::StopSignal;

/// Reads lists of live children until its input ends, which it does however tfinit dies.
const GUARD: &str = r#"while read -r line; do live=$line; done
[ -z "$live" ] || kill -s TERM -- $live
[ ! -d "$1" ] || rm -rf -- "$1""#;

/// If the disk is full, the rest is read and dropped, so that the writer goes on.
const COPY: &str = "PATH=$PATH:/usr/bin:/bin; cat || { cat >/dev/null; exit 1; }";

/// The names that the file of a program may have, best first.
pub fn program_files(name: impl AsRef<OsStr>) -> Vec<OsString> {
    vec![name.as_ref().to_owned()]
}

/// Runs the program that a shell would find under this name or path.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    Command::new(program)
}

pub fn shell(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

/// Makes the child the leader of a process group that has no access to the terminal.
pub fn give_own_group(command: &mut Command, has_terminal: bool) {
    if !has_terminal {
        command.process_group(0);
        return;
    }
    // In a mere background group, a prompt would be shown and then suspend the child. In a new
    // session it fails at once. That costs a fork, so it is done only where it matters.
    let start_session = || Ok(rustix::process::setsid().map(drop)?);
    // SAFETY: The closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(start_session) };
}

/// Passes a signal on to a child that was given its own group, and to all that it started.
pub fn signal_group(child: &Child, signal: StopSignal) {
    let signal = match signal {
        StopSignal::Interrupt => Signal::INT,
        StopSignal::Terminate => Signal::TERM,
    };
    let _ = kill_process_group(Pid::from_child(child), signal);
}

/// Starts a process that copies a pipe into `file`, and outlives this one. `None` where there is no shell.
pub fn start_copier(file: &File) -> io::Result<Option<(Child, io::PipeWriter)>> {
    let (outlet, inlet) = io::pipe()?;
    // In a group of its own, no signal that is meant for tfinit or the writer reaches it.
    let started = Command::new("/bin/sh")
        .args(["-c", COPY])
        .stdin(outlet)
        .stdout(file.try_clone()?)
        .stderr(Stdio::null())
        .process_group(0)
        .spawn();
    match started {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        started => Ok(Some((started?, inlet))),
    }
}

/// Stops its wards and removes the private folder when tfinit dies. Here it is a shell.
#[derive(Default)]
pub struct Guardian(Mutex<Watch>);

#[derive(Default)]
struct Watch {
    /// Children run without one where there is no `sh`, or no room for another process.
    shell: Option<Child>,
    was_started: bool,
    /// Each is an argument for `kill`: a process id, or a group's id negated.
    live: BTreeSet<i64>,
}

/// A child under guard. If it still runs when this is dropped, it is stopped with all that it started.
pub struct Ward<'a> {
    pub child: Child,
    guardian: &'a Guardian,
    target: i64,
}

impl Guardian {
    /// Only the first call does anything.
    pub fn start(&self, private_folder: &Path) {
        let mut watch = self.watch();
        if std::mem::replace(&mut watch.was_started, true) {
            return;
        }
        // In a group of its own it survives the Ctrl-C that ends tfinit.
        watch.shell = shell(GUARD)
            .arg("tfinit-guardian")
            .arg(private_folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .ok();
    }

    /// A child that `is_detached` was given its own group, and must not reach the terminal.
    pub fn spawn(&self, command: &mut Command, is_detached: bool) -> io::Result<Ward<'_>> {
        let child = command.spawn()?;
        let id = i64::from(child.id());
        let target = if is_detached { -id } else { id };
        let mut watch = self.watch();
        watch.live.insert(target);
        watch.send_list();
        Ok(Ward {
            child,
            guardian: self,
            target,
        })
    }

    /// Waits while it stops what still runs.
    pub fn dismiss(&self) {
        if let Some(mut shell) = self.watch().shell.take() {
            let _ = shell.wait();
        }
    }

    fn watch(&self) -> MutexGuard<'_, Watch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Watch {
    fn send_list(&mut self) {
        let Some(input) = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut()) else {
            return;
        };
        let targets: Vec<String> = self.live.iter().map(i64::to_string).collect();
        let _ = input.write_all(format!("{}\n", targets.join(" ")).as_bytes());
    }
}

impl Drop for Ward<'_> {
    fn drop(&mut self) {
        if !matches!(self.child.try_wait(), Ok(Some(_))) {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
        let mut watch = self.guardian.watch();
        watch.live.remove(&self.target);
        watch.send_list();
    }
}
