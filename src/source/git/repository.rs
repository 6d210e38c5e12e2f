//! A throwaway repository, and running git in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tempfile::TempDir;

use super::{Git, Remote, host};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::redact;
use crate::source::retry::Failure;
use crate::store::{Scratch, disk};

/// A hook that calls tfinit exports these, and they would aim our git at the caller's repository.
const REPOSITORY_VARIABLES: [&str; 15] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_REPLACE_REF_BASE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_QUARANTINE_PATH",
    "GIT_CONFIG",
];

/// Turns off all that serves only a repository that is kept.
const SETTINGS: &str = "[core]\nbare = false\nlogAllRefUpdates = false\nfsmonitor = false\nfsync = none\nhooksPath = /dev/null\n\
    [gc]\nauto = 0\n[maintenance]\nauto = false\n[pack]\nwriteReverseIndex = false\n[submodule]\nrecurse = false\n\
    [fetch]\nunpackLimit = 1\nwriteCommitGraph = false\nrecurseSubmodules = false\n";

/// What git says when trying again would not help.
const LASTING: [&str; 15] = [
    "couldn't find remote ref",
    "not found",
    "authentication failed",
    "permission denied",
    "could not read username",
    "could not read password",
    "returned error: 400",
    "returned error: 401",
    "returned error: 403",
    "not our ref",
    "unadvertised object",
    "does not appear to be a git repository",
    "host key verification failed",
    "does not support",
    "certificate",
];

/// sshd drops connections beyond ten that are logging in at once.
const SSH_AT_ONCE: usize = 8;
const OTHERS_AT_ONCE: usize = 32;

/// git, blind to whatever repository the environment points at.
pub fn local_command() -> Command {
    let mut command = Command::new("git");
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command.env("LC_ALL", "C");
    command
}

pub(super) struct Repository<'a> {
    git: &'a Git<'a>,
    pub remote: &'a Remote,
    is_sha256: bool,
    folder: Scratch,
    work_tree: Option<PathBuf>,
    /// Holds the repository where its address or key is secret, so that neither reaches the cache.
    _private: Option<TempDir>,
}

impl<'a> Repository<'a> {
    /// Written by hand, which saves a `git init` and keeps the address off every command line.
    pub fn create(git: &'a Git<'a>, remote: &'a Remote, is_sha256: bool) -> Result<Self> {
        let is_secret = remote.ssh_key.is_some() || redact::has_secret_url(&remote.url);
        let private = is_secret
            .then(|| git.children.private_folder())
            .transpose()?;
        let folder = private.as_ref().map_or_else(
            || git.cache.scratch(),
            |private| Ok(Scratch::at(private.path().join("git"))),
        )?;
        let path = folder.path();
        for inner in [path, &path.join("objects"), &path.join("refs")] {
            disk::create_folder(inner)?;
        }
        let format = if is_sha256 {
            "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
        } else {
            ""
        };
        let url = remote.url.replace('\\', "\\\\").replace('"', "\\\"");
        disk::write(
            &path.join("config"),
            format!("{SETTINGS}{format}[remote \"origin\"]\nurl = \"{url}\"\n").as_bytes(),
            0o600,
        )?;
        disk::write(&path.join("HEAD"), b"ref: refs/heads/unborn\n", 0o666)?;
        if let Some(key) = &remote.ssh_key {
            disk::write(&path.join("key"), key, 0o600)?;
        }
        Ok(Self {
            git,
            remote,
            is_sha256,
            folder,
            work_tree: None,
            _private: private,
        })
    }

    /// A repository that borrows this one's objects, so that each checkout has its own index and submodules.
    pub fn with_work_tree(&self, work_tree: &Path) -> Result<Self> {
        let borrower = Self::create(self.git, self.remote, self.is_sha256)?;
        let (info, objects) = (
            borrower.folder.path().join("objects/info"),
            self.folder.path().join("objects"),
        );
        disk::create_folder(&info)?;
        disk::write(
            &info.join("alternates"),
            objects.as_os_str().as_encoded_bytes(),
            0o666,
        )?;
        Ok(Self {
            work_tree: Some(work_tree.to_owned()),
            ..borrower
        })
    }

    pub fn locally(&self, arguments: &[&str]) -> Result<String> {
        self.run(self.command(arguments), None)?
            .map_err(|said| self.failed(&said))
    }

    pub fn over_network(&self, arguments: &[&str]) -> Result<String> {
        self.persist(arguments)?.map_err(|said| self.failed(&said))
    }

    /// False if the server answered, but will not do it this way.
    pub fn attempt_over_network(&self, arguments: &[&str]) -> Result<bool> {
        match self.persist(arguments)? {
            Ok(_) => Ok(true),
            Err(said)
                if [
                    "not our ref",
                    "unadvertised",
                    "does not support",
                    "find remote ref",
                    "error: 400",
                ]
                .iter()
                .any(|words| said.contains(words)) =>
            {
                Ok(false)
            }
            Err(said) => Err(self.failed(&said)),
        }
    }

    /// The inner error is what git said of a lasting refusal.
    fn persist(&self, arguments: &[&str]) -> Result<Result<String, String>> {
        let (url, patience) = (&self.remote.url, self.git.patience);
        if !url.starts_with("file:") {
            patience.require_network(url)?;
        }
        patience.persist(|| {
            let _slot = self.git.slots.take(
                host(url),
                if url.starts_with("ssh:") {
                    SSH_AT_ONCE
                } else {
                    OTHERS_AT_ONCE
                },
            );
            match self.connect(arguments)? {
                Err(said)
                    if !LASTING
                        .iter()
                        .any(|words| said.to_lowercase().contains(words)) =>
                {
                    // A fetch that was stopped leaves this, and git would refuse the next.
                    let _ = disk::remove(&self.folder.path().join("shallow.lock"));
                    // git does not pass on Retry-After.
                    Err(Failure::Passing(
                        self.failed(&said),
                        said.contains("error: 429")
                            .then_some(Duration::from_secs(2)),
                    ))
                }
                outcome => Ok(outcome),
            }
        })
    }

    /// libcurl with GnuTLS parses the system's whole certificate folder in every process, on top of the bundle that
    /// nearly always holds the same, and that is most of a small fetch's CPU time. So git first goes without the
    /// folder. That can only narrow what it trusts, and if it matters the folder comes back for the whole run.
    fn connect(&self, arguments: &[&str]) -> Result<Result<String, String>> {
        let (silence, is_needed) = (
            Some(self.git.patience.stall * 6),
            self.git.needs_certificate_folder,
        );
        let may_skip = cfg!(target_os = "linux")
            && self.remote.url.starts_with("https:")
            && self.git.environment.get("GIT_SSL_CAPATH").is_none();
        if may_skip && !is_needed.load(Ordering::Relaxed) {
            let (mut command, empty) = (
                self.command(arguments),
                self.folder.path().join("no-certificates"),
            );
            disk::create_folders(&empty)?;
            command.env("GIT_SSL_CAPATH", empty);
            match self.run(command, silence)? {
                Err(said)
                    if ["certificate", "ssl"]
                        .iter()
                        .any(|word| said.to_lowercase().contains(word)) =>
                {
                    is_needed.store(true, Ordering::Relaxed)
                }
                outcome => return Ok(outcome),
            }
        }
        self.run(self.command(arguments), silence)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let (environment, mut command) = (self.git.environment, local_command());
        let work_tree = self.work_tree.as_deref().unwrap_or(self.folder.path());
        command
            .args(arguments)
            .current_dir(work_tree)
            .env("GIT_DIR", self.folder.path())
            .env("GIT_WORK_TREE", work_tree);
        if environment
            .first(&["GIT_HTTP_LOW_SPEED_LIMIT", "GIT_HTTP_LOW_SPEED_TIME"])
            .is_none()
        {
            // Longer than for other requests: a server may think for a while before it sends a large pack.
            command.env("GIT_HTTP_LOW_SPEED_LIMIT", "1").env(
                "GIT_HTTP_LOW_SPEED_TIME",
                (self.git.patience.stall * 3).as_secs().to_string(),
            );
        }
        if self.remote.ssh_key.is_some() {
            let ssh = environment.get("GIT_SSH_COMMAND").unwrap_or("ssh");
            command
                .env("TFINIT_SSH_KEY", self.folder.path().join("key"))
                .env("GIT_SSH_COMMAND", format!("{ssh} -i \"$TFINIT_SSH_KEY\""));
        }
        command
    }

    fn run(
        &self,
        mut command: Command,
        silence: Option<Duration>,
    ) -> Result<Result<String, String>> {
        let output = self.git.children.run(&mut command, silence)?;
        Ok(if output.succeeded {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        } else {
            Err(output.stderr)
        })
    }

    fn failed(&self, said: &str) -> Diagnostic {
        Diagnostic::error(
            "git failed",
            format!(
                "{} could not be fetched. git said:\n{said}",
                self.remote.url
            ),
        )
        .hint("check the address and your access to it with `git ls-remote`")
    }
}
