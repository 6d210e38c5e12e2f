//! Starting tfinit, watching it and stopping it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, kill_process_group, setrlimit};

use super::{Registry, Run};

/// Turns a hang into a failure. No passing test comes near it.
const DEADLINE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < DEADLINE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// A run that has not started yet.
pub struct Call {
    pub(super) command: Command,
    /// Its streams and trace go to files with this stem.
    pub(super) log: PathBuf,
    pub(super) registry: Arc<Registry>,
    pub(super) input: Stdio,
}

impl Call {
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn user(mut self, id: u32) -> Self {
        self.command.uid(id).gid(id);
        self
    }

    /// As `ulimit` does, for tfinit and all that it starts.
    pub fn cap(mut self, resource: Resource, most: u64) -> Self {
        let limit = Rlimit {
            current: Some(most),
            maximum: Some(most),
        };
        // SAFETY: The closure makes one system call, and neither allocates nor locks.
        unsafe {
            self.command
                .pre_exec(move || Ok(setrlimit(resource, limit)?));
        }
        self
    }

    pub fn input(mut self, text: &str) -> Self {
        let path = self.log.with_extension("in");
        fs::write(&path, text).unwrap();
        self.input = File::open(path).unwrap().into();
        self
    }

    pub fn spawn(self) -> Running {
        let Self {
            mut command,
            log,
            registry,
            input,
        } = self;
        let [stdout, stderr] =
            ["out", "err"].map(|stream| File::create(log.with_extension(stream)).unwrap());
        let earlier_requests = registry.requests().len();
        restore_ctrl_c(&mut command);
        let child = command
            .stdin(input)
            .stdout(stdout)
            .stderr(stderr)
            .process_group(0)
            .spawn()
            .unwrap();
        Running {
            child,
            log,
            registry,
            earlier_requests,
        }
    }

    #[track_caller]
    pub fn run(self) -> Run {
        self.spawn().wait()
    }

    #[track_caller]
    pub fn ok(self) -> Run {
        self.run().ok()
    }
}

/// A shell starts background jobs with SIGINT ignored, and their children inherit that.
fn restore_ctrl_c(command: &mut Command) {
    unsafe extern "C" {
        fn signal(number: std::ffi::c_int, handler: usize) -> usize;
    }
    const DEFAULT_ACTION: usize = 0;
    // SAFETY: `signal` is async-signal-safe, so it may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            signal(Signal::INT.as_raw(), DEFAULT_ACTION);
            Ok(())
        });
    }
}

/// A live tfinit, which is killed if the test ends first.
pub struct Running {
    child: Child,
    log: PathBuf,
    registry: Arc<Registry>,
    earlier_requests: usize,
}

impl Running {
    fn read(&self, extension: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.log.with_extension(extension)).unwrap_or_default())
            .into_owned()
    }

    fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    fn wait_for(&mut self, what: &str, condition: impl Fn(&Self) -> bool) {
        wait_until(what, || self.has_ended() || condition(self));
        assert!(
            condition(self),
            "tfinit ended before {what}:\n{}",
            self.read("err")
        );
    }

    #[track_caller]
    pub fn wait_for_message(&mut self, text: &str) {
        self.wait_for(&format!("it says {text:?}"), |run| {
            run.read("err").contains(text)
        });
    }

    #[track_caller]
    pub fn wait_for_request(&mut self, pattern: &str) {
        self.wait_for(&format!("it asks for {pattern:?}"), |run| {
            run.registry.requests()[run.earlier_requests..]
                .iter()
                .any(|request| request.path.contains(pattern))
        });
    }

    /// Signals the whole process group, as terminals and CI systems do.
    pub fn signal(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    /// `kill -9`, of tfinit alone.
    pub fn kill(self) -> Run {
        kill_process(Pid::from_child(&self.child), Signal::KILL).unwrap();
        self.wait()
    }

    /// Ctrl-C, which a terminal sends to the whole process group.
    pub fn interrupt(self) -> Run {
        self.signal(Signal::INT);
        self.wait()
    }

    #[track_caller]
    pub fn wait(mut self) -> Run {
        wait_until("tfinit ends", || self.has_ended());
        Run {
            code: self.child.wait().unwrap().code(),
            stdout: self.read("out"),
            stderr: self.read("err"),
            trace: self.read("trace"),
            requests: self.registry.requests().split_off(self.earlier_requests),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
