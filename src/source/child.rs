//! Runs git and its kin so that they neither hang for ever nor outlive tfinit.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use tempfile::TempDir;

use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;

/// Reads lists of live children until its input ends, which it does however tfinit dies, `kill -9` included.
const GUARDIAN: &str = r#"while read -r line; do live=$line; done; [ -z "$live" ] || kill -s TERM -- $live; [ ! -d "$1" ] || rm -rf -- "$1""#;
const STDOUT: usize = 0;
const STDERR: usize = 1;
const KEPT_ERROR_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct Children {
    guard: OnceLock<Result<Guard>>,
}

struct Guard {
    /// Outside the cache, and readable by the user alone.
    private: TempDir,
    /// A child in its own process group can be stopped with all that it started, but cannot prompt.
    may_prompt: bool,
    guardian: Mutex<(Option<Child>, BTreeSet<i64>)>,
}

pub struct Output {
    pub succeeded: bool,
    pub stdout: Vec<u8>,
    /// Its last lines, without progress meters.
    pub stderr: String,
}

impl Children {
    fn guard(&self) -> Result<&Guard> {
        self.guard
            .get_or_init(Guard::start)
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Removes the private folder, and waits for the guardian to stop what still runs.
    pub fn dismiss(&self) {
        if let Some(Ok(guard)) = self.guard.get() {
            let guardian = guard
                .guardian
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .0
                .take();
            let _ = (
                std::fs::remove_dir_all(guard.private.path()),
                guardian.map(|mut guardian| guardian.wait()),
            );
        }
    }

    /// A folder for files that hold secrets. It is removed even if tfinit is killed.
    pub fn private_folder(&self) -> Result<TempDir> {
        let parent = self.guard()?.private.path();
        Ok(tempfile::tempdir_in(parent).context("create a folder in", parent)?)
    }

    /// Stops the child after `silence` without output, unless it may be waiting for a password.
    pub fn run(&self, command: &mut Command, silence: Option<Duration>) -> Result<Output> {
        let (guard, program) = (self.guard()?, PathBuf::from(command.get_program()));
        #[cfg(unix)]
        if !guard.may_prompt {
            std::os::unix::process::CommandExt::process_group(command, 0);
        }
        let child = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child = child.map_err(|error| {
            Diagnostic::from(crate::model::file_error::FileError::new(
                "run", &program, error,
            ))
            .hint(format!("install {} and put it on PATH", program.display()))
        })?;
        let target = if guard.may_prompt {
            i64::from(child.id())
        } else {
            -i64::from(child.id())
        };
        guard.update(|live| live.insert(target));
        let output = collect(
            &mut child,
            silence.map(|limit| if guard.may_prompt { limit * 10 } else { limit }),
        );
        if !matches!(child.try_wait(), Ok(Some(_))) {
            stop(&mut child);
        }
        guard.update(|live| live.remove(&target));
        Ok(output.context("run", &program)?)
    }
}

impl Guard {
    fn start() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let private = builder
            .prefix("tfinit-")
            .tempdir()
            .context("create a folder in", &std::env::temp_dir())?;
        let mut command = Command::new("sh");
        command
            .args(["-c", GUARDIAN, "tfinit-guardian"])
            .arg(private.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let guardian = cfg!(unix).then(|| command.spawn().ok()).flatten();
        Ok(Self {
            private,
            may_prompt: !cfg!(unix) || std::fs::File::open("/dev/tty").is_ok(),
            guardian: Mutex::new((guardian, BTreeSet::new())),
        })
    }

    fn update(&self, change: impl FnOnce(&mut BTreeSet<i64>) -> bool) {
        let (guardian, live) = &mut *self.guardian.lock().unwrap_or_else(PoisonError::into_inner);
        change(live);
        if let Some(input) = guardian
            .as_mut()
            .and_then(|guardian| guardian.stdin.as_mut())
        {
            let line: String = live
                .iter()
                .map(|target| format!("{target} "))
                .chain(["\n".to_owned()])
                .collect();
            let _ = input.write_all(line.as_bytes());
        }
    }
}

fn stop(child: &mut Child) {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(
        rustix::process::Pid::from_child(child),
        rustix::process::Signal::KILL,
    );
    let _ = (child.kill(), child.wait());
}

fn collect(child: &mut Child, silence: Option<Duration>) -> io::Result<Output> {
    const POLL: Duration = Duration::from_millis(500);
    let (sender, chunks) = crossbeam_channel::unbounded();
    forward(child.stdout.take(), STDOUT, sender.clone())?;
    forward(child.stderr.take(), STDERR, sender)?;
    let (mut streams, mut last_heard) = ([Vec::new(), Vec::new()], Instant::now());
    let (mut stdout_has_ended, mut status) = (false, None);
    let succeeded = loop {
        match (chunks.recv_timeout(POLL), status) {
            (Ok((stream, bytes)), _) => {
                stdout_has_ended |= stream == STDOUT && bytes.is_empty();
                streams[stream].extend(bytes);
                streams[STDERR].drain(..streams[STDERR].len().saturating_sub(KEPT_ERROR_BYTES));
                last_heard = Instant::now();
            }
            (Err(error), _) if error.is_disconnected() => break child.wait()?.success(),
            // An SSH control master keeps the error stream open after git has ended. The output must be whole, though.
            (Err(_), Some(succeeded)) if stdout_has_ended => break succeeded,
            (Err(_), _) if silence.is_some_and(|limit| last_heard.elapsed() > limit) => {
                streams[STDERR].extend(b"\nIt was stopped after a long silence.");
                break false;
            }
            (Err(_), _) => status = child.try_wait()?.map(|status| status.success()),
        }
    };
    let [stdout, stderr] = streams;
    let stderr = String::from_utf8_lossy(&stderr);
    let lines: Vec<_> = stderr
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.contains("% ("))
        .collect();
    Ok(Output {
        succeeded,
        stdout,
        stderr: lines[lines.len().saturating_sub(8)..].join("\n"),
    })
}

/// An empty chunk marks the stream's end.
fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: usize,
    chunks: Sender<(usize, Vec<u8>)>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let pump = move || {
        let mut chunk = [0; 8 << 10];
        while let Ok(count @ 1..) = pipe.read(&mut chunk) {
            let _ = chunks.send((stream, chunk[..count].to_vec()));
        }
        let _ = chunks.send((stream, Vec::new()));
    };
    std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(pump)
        .map(drop)
}
