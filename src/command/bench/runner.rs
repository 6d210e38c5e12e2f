//! Starts tfinit or a peer on the checkout, cut off from the real caches, and times it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use super::peer::Peer;
use super::scratch::{Scratch, make_empty};
use crate::sample::files::AtPath;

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
const OUTPUT_LINES: usize = 30;

/// What every child process is started with.
pub struct Launcher<'a> {
    pub scratch: &'a Scratch,
    /// The folder of the checkout below which the roots lie.
    pub dir: PathBuf,
    /// Leads to the embedded registry. Without it the user's own configuration applies.
    pub cli_config: Option<PathBuf>,
}

pub struct Run {
    pub elapsed: Duration,
    pub failure: Option<Failure>,
}

pub struct Failure {
    pub summary: String,
    /// The end of the child's stderr. It may quote credentials, so it stays out of the report.
    pub output: String,
}

impl Launcher<'_> {
    pub fn list_roots(&self) -> io::Result<Vec<String>> {
        let output = finish(self.tfinit()?.args(["roots", "."]).stdout(Stdio::piped()))?;
        if !output.status.success() {
            return Err(io::Error::other(format!(
                "cannot list the roots:\n{}",
                last_lines(&output)
            )));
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
            .arg(format!("-trace={}", trace.display()))
            .arg(".");
        tfinit.envs(engine.map(|peer| ("TFINIT_ENGINE", &peer.engine)));

        let start = Instant::now();
        let output = finish(&mut tfinit)?;
        let elapsed = start.elapsed();
        let failure = || Failure {
            summary: output.status.to_string(),
            output: last_lines(&output),
        };
        Ok(Run {
            elapsed,
            failure: (!output.status.success()).then(failure),
        })
    }

    /// Runs `peer` in every root, with up to `jobs` processes at once.
    pub fn run_peer(&self, peer: &Peer, roots: &[String], jobs: usize) -> io::Result<Run> {
        let (alone, together) = peer.schedule(&self.dir, roots, &self.scratch.cache());
        let start = Instant::now();
        let mut failed = self.init_each(peer, &alone, 1)?;
        failed.extend(self.init_each(peer, &together, jobs)?);
        let elapsed = start.elapsed();
        let failure = failed
            .iter()
            .min_by_key(|(root, _)| root)
            .map(|(root, output)| Failure {
                summary: format!(
                    "{} of {} roots, starting with {root}",
                    failed.len(),
                    roots.len()
                ),
                output: last_lines(output),
            });
        Ok(Run { elapsed, failure })
    }

    /// Returns the roots that failed.
    fn init_each<'r>(
        &self,
        peer: &Peer,
        roots: &[&'r str],
        jobs: usize,
    ) -> io::Result<Vec<(&'r str, Output)>> {
        let (sender, queue) = crossbeam_channel::unbounded();
        roots
            .iter()
            .try_for_each(|root| sender.send(*root))
            .map_err(|_| io::ErrorKind::BrokenPipe)?;
        let work = || -> io::Result<Vec<_>> {
            let mut failed = Vec::new();
            for root in queue.try_iter() {
                let mut init = self.command(&peer.program, &self.dir.join(root));
                let output = finish(
                    init.args(INIT)
                        .arg("-no-color")
                        .env("TF_PLUGIN_CACHE_DIR", self.scratch.cache()),
                )?;
                if !output.status.success() {
                    failed.push((root, output));
                }
            }
            Ok(failed)
        };
        thread::scope(|scope| {
            let workers = (0..jobs.min(roots.len()))
                .map(|_| thread::Builder::new().spawn_scoped(scope, work));
            let mut failed = Vec::new();
            for worker in workers.collect::<io::Result<Vec<_>>>()? {
                failed.extend(
                    worker
                        .join()
                        .map_err(|_| io::Error::other("a worker thread panicked"))??,
                );
            }
            Ok(failed)
        })
    }

    fn tfinit(&self) -> io::Result<Command> {
        let mut tfinit = self.command(&env::current_exe()?, &self.dir);
        tfinit.env("TFINIT_CACHE_DIR", self.scratch.cache());
        if self.cli_config.is_none() {
            // Overrides a `plugin_cache_dir` in the user's configuration, which would warm a cold run.
            let empty = self.scratch.path().join("no-plugins");
            make_empty(&empty)?;
            tfinit.env("TF_PLUGIN_CACHE_DIR", empty);
        }
        Ok(tfinit)
    }

    fn command(&self, program: &Path, dir: &Path) -> Command {
        let mut command = Command::new(program);
        for (name, _) in env::vars_os() {
            if WITHHELD
                .iter()
                .any(|prefix| name.to_string_lossy().starts_with(prefix))
            {
                command.env_remove(name);
            }
        }
        command
            .current_dir(dir)
            .env("CHECKPOINT_DISABLE", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        if let Some(cli_config) = &self.cli_config {
            // git, unlike the engines, would send even loopback requests to a proxy.
            command
                .env("TF_CLI_CONFIG_FILE", cli_config)
                .env("no_proxy", "127.0.0.1");
        }
        command
    }
}

fn finish(command: &mut Command) -> io::Result<Output> {
    command.output().at(Path::new(command.get_program()))
}

fn last_lines(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<_> = text.trim().lines().collect();
    lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n")
}
