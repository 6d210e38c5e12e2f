//! Starts tfinit or a peer on the checkout, cut off from the real caches, and times it.
//!
//! What a child prints is never read, let alone shown. An engine quotes addresses with their
//! passwords, escaped and wrapped in ways that no mask can be sure to follow, and tfinit passes on
//! the output of an engine that it hands a root to.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use super::peer::Peer;
use super::scratch::{Scratch, make_empty};
use crate::sample::files::{self, AtPath};

/// Prefixes of variables that would lead a child out of the scratch folder, or change what is timed.
const WITHHELD: [&str; 11] = [
    "TFINIT_REMOTE_CACHE",
    "TFINIT_OFFLINE",
    "TF_DATA_DIR",
    "TF_PLUGIN_CACHE_",
    "TF_CLI_ARGS",
    "TF_LOG",
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
];
const INIT: [&str; 3] = ["init", "-backend=false", "-input=false"];

/// What every child process is started with.
pub struct Launcher<'a> {
    pub scratch: &'a Scratch,
    /// The folder of the checkout below which the roots lie.
    pub dir: PathBuf,
    /// Leads to the embedded registry. Without it the user's own configuration applies.
    pub cli_config: Option<PathBuf>,
    pub is_sparse: bool,
}

pub struct Run {
    pub elapsed: Duration,
    pub failure: Option<Failure>,
}

pub struct Failure {
    pub summary: String,
    /// Tells the user how to see the child's own message.
    pub hint: String,
}

impl Launcher<'_> {
    pub fn list_roots(&self) -> io::Result<Vec<String>> {
        let mut roots = self.tfinit()?;
        roots
            .args(["roots", "-config=", "."])
            .stdout(Stdio::piped());
        let output = roots.output().at(Path::new(roots.get_program()))?;
        if !output.status.success() {
            return Err(io::Error::other(
                "cannot list the roots; `tfinit roots` says why",
            ));
        }
        Ok(String::from_utf8_lossy(&output.stdout)
            .lines()
            .map(str::to_owned)
            .collect())
    }

    /// Runs tfinit as a stand-in for `engine`, or for the user's usual engine.
    pub fn run_tfinit(&self, engine: Option<&Peer>) -> io::Result<Run> {
        let trace = self.scratch.trace();
        if trace.exists() {
            fs::remove_file(&trace).at(&trace)?;
        }
        let mut tfinit = self.tfinit()?;
        tfinit
            .args(INIT)
            .arg("-recursive")
            // A project file would have tfinit do what the peers do not.
            .arg("-config=")
            .arg(format!("-sparse={}", self.is_sparse))
            .arg(format!("-trace={}", trace.display()))
            .arg(".");
        tfinit.envs(engine.map(|peer| ("TFINIT_ENGINE", &peer.engine)));

        let start = Instant::now();
        let status = finish(&mut tfinit)?;
        let elapsed = start.elapsed();
        let failure = (!status.success()).then(|| Failure {
            summary: status.to_string(),
            hint: self.hint("tfinit", " -recursive", "the repository"),
        });
        Ok(Run { elapsed, failure })
    }

    /// Runs `peer` in every root, with up to `jobs` processes at once.
    pub fn run_peer(&self, peer: &Peer, roots: &[String], jobs: usize) -> io::Result<Run> {
        let (alone, together) = peer.schedule(&self.dir, roots, &self.scratch.cache());
        let start = Instant::now();
        let mut failed = self.init_each(peer, &alone, 1)?;
        failed.extend(self.init_each(peer, &together, jobs)?);
        let elapsed = start.elapsed();
        let failure = failed.iter().min().map(|first| Failure {
            summary: format!(
                "{} of {} roots, starting with {first}",
                failed.len(),
                roots.len()
            ),
            hint: self.hint(&peer.engine.to_string_lossy(), "", first),
        });
        Ok(Run { elapsed, failure })
    }

    fn hint(&self, program: &str, flags: &str, place: &str) -> String {
        if self.cli_config.is_some() {
            // The generated repository and its registry end with the benchmark.
            format!("check that `tfinit demo` and `{program} version` work")
        } else {
            format!("run `{program} init -backend=false{flags}` in {place} to see why")
        }
    }

    /// Returns the roots that failed.
    fn init_each<'r>(
        &self,
        peer: &Peer,
        roots: &[&'r str],
        jobs: usize,
    ) -> io::Result<Vec<&'r str>> {
        let next = AtomicUsize::new(0);
        let work = || -> io::Result<Vec<_>> {
            let mut failed = Vec::new();
            while let Some(&root) = roots.get(next.fetch_add(1, Ordering::Relaxed)) {
                let mut init = self.command(&peer.program, &self.dir.join(root));
                init.args(INIT).arg("-no-color");
                init.env("TF_PLUGIN_CACHE_DIR", self.scratch.cache());
                if !finish(&mut init)?.success() {
                    failed.push(root);
                }
            }
            Ok(failed)
        };
        thread::scope(|scope| {
            // Fewer workers than were asked for would make the peer look slower than it is.
            let mut workers = Vec::new();
            for _ in 0..jobs.min(roots.len()) {
                let worker = thread::Builder::new().spawn_scoped(scope, work);
                workers.push(worker.map_err(files::thread_refused)?);
            }
            let mut failed = Vec::new();
            for worker in workers {
                match worker.join() {
                    Ok(outcome) => failed.extend(outcome?),
                    Err(panic) => std::panic::resume_unwind(panic),
                }
            }
            Ok(failed)
        })
    }

    fn tfinit(&self) -> io::Result<Command> {
        let mut tfinit = self.command(&env::current_exe()?, &self.dir);
        tfinit.env("TFINIT_CACHE_DIR", self.scratch.cache());
        if self.cli_config.is_none() {
            // This overrides a `plugin_cache_dir` in the user's configuration, which would warm a cold run.
            let empty = self.scratch.path().join("no-plugins");
            make_empty(&empty)?;
            tfinit.env("TF_PLUGIN_CACHE_DIR", empty);
        }
        Ok(tfinit)
    }

    fn command(&self, program: &Path, dir: &Path) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if WITHHELD.iter().any(|prefix| text.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(dir)
            .env("CHECKPOINT_DISABLE", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        if let Some(cli_config) = &self.cli_config {
            // git, unlike the engines, would send even loopback requests to a proxy.
            command
                .env("TF_CLI_CONFIG_FILE", cli_config)
                .env("no_proxy", "127.0.0.1");
        }
        command
    }
}

fn finish(command: &mut Command) -> io::Result<ExitStatus> {
    command.status().at(Path::new(command.get_program()))
}
