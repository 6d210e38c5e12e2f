//! Runs git commands: within a host's limit, again after a passing failure, and with a person's help.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::error::GitError;
use super::fault::Fault;
use super::remote::{Remote, Transport};
use super::repository::Repository;
use crate::config::environment::Environment;
use crate::source::child::{ChildError, Children, Output};
use crate::source::retry::{Failure, RetryPolicy};
use crate::source::slots::Slots;

/// sshd drops connections beyond ten that are logging in at once.
const SSH_AT_ONCE: usize = 8;
const OTHERS_AT_ONCE: usize = 32;
/// git does not pass on a server's Retry-After.
const WAIT_AFTER_RATE_LIMIT: Duration = Duration::from_secs(2);

pub(super) struct Runner {
    pub children: Arc<Children>,
    pub environment: Environment,
    pub retry_policy: RetryPolicy,
    pub slots: Slots,
}

/// Which failures are worth another attempt at the same request.
#[derive(Clone, Copy)]
pub(super) enum Retry {
    /// There is no other way to get the same.
    Always,
    /// A failure that may be a refusal is left to the caller, who can ask in another way.
    UnlessRefused,
    /// The caller will ask for less, whatever the server did.
    OnlyToConnect,
}

#[derive(Clone, Copy, PartialEq)]
enum Prompts {
    Allowed,
    Forbidden,
}

impl Runner {
    pub fn locally(&self, repository: &Repository, arguments: &[&str]) -> Result<String, GitError> {
        // A filter such as LFS may need the network and a login, even here.
        let output = self.with_help_if_needed(repository, arguments, None)?;
        conclude(&repository.remote, output)
    }

    pub fn over_network(
        &self,
        repository: &Repository,
        arguments: &[&str],
        retry: Retry,
    ) -> Result<String, GitError> {
        let remote = &repository.remote;
        let transport = remote.transport();
        if transport != Transport::Local {
            self.retry_policy.require_network(remote)?;
        }
        let at_once = match transport {
            Transport::Ssh => SSH_AT_ONCE,
            _ => OTHERS_AT_ONCE,
        };
        let silence = Some(self.retry_policy.stall * 6);
        self.retry_policy.persist(|| {
            let _slot = self.slots.take(&remote.host(), at_once);
            repository.remove_stale_lock();
            self.with_help_if_needed(repository, arguments, silence)
                .and_then(|output| conclude(remote, output))
                .map_err(|error| retry.judge(error))
        })
    }

    /// Many commands run at once, so each first tries without prompts. Only one that could not log
    /// in runs again, alone on the terminal.
    fn with_help_if_needed(
        &self,
        repository: &Repository,
        arguments: &[&str],
        silence: Option<Duration>,
    ) -> Result<Output, GitError> {
        let remote = &repository.remote;
        let command = |prompts| self.command(repository, arguments, prompts);
        // Without a terminal, an askpass program is a script that answers by itself.
        if !self.children.has_terminal() {
            return Ok(self.children.run(&mut command(Prompts::Allowed), silence)?);
        }
        let output = self
            .children
            .run(&mut command(Prompts::Forbidden), silence)?;
        if output.succeeded || !may_need_person(remote, &output) {
            return Ok(output);
        }
        repository.remove_stale_lock();
        let reason = format!("git may ask how to log in to {remote}");
        Ok(self
            .children
            .run_on_terminal(&mut command(Prompts::Allowed), reason)?)
    }

    fn command(&self, repository: &Repository, arguments: &[&str], prompts: Prompts) -> Command {
        let mut command = repository.command(arguments);
        self.limit_stalls(&repository.remote, &mut command);
        let mut ssh = None;
        if let Some(key) = repository.ssh_key_file() {
            let program = self.environment.get("GIT_SSH_COMMAND").unwrap_or("ssh");
            command.env("TFINIT_SSH_KEY", key);
            ssh = Some(format!("{program} -i \"$TFINIT_SSH_KEY\""));
        }
        if prompts == Prompts::Forbidden {
            command
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GIT_ASKPASS", "")
                .env("SSH_ASKPASS_REQUIRE", "never")
                .env("GCM_INTERACTIVE", "never");
            ssh = self
                .in_batch_mode(&repository.remote, ssh.as_deref())
                .or(ssh);
        }
        if let Some(ssh) = ssh {
            command.env("GIT_SSH_COMMAND", ssh);
        }
        command
    }

    /// The limit is longer than for other requests, as a server may think before it sends a pack.
    fn limit_stalls(&self, remote: &Remote, command: &mut Command) {
        let variables = ["GIT_HTTP_LOW_SPEED_LIMIT", "GIT_HTTP_LOW_SPEED_TIME"];
        let setting = remote.settings.value(&remote.url, "http.lowspeedtime");
        if self.environment.first(&variables).or(setting).is_none() {
            let seconds = (self.retry_policy.stall * 3).as_secs();
            command.env(variables[0], "1");
            command.env(variables[1], seconds.to_string());
        }
    }

    /// The SSH command with prompts turned off, if it is known to take OpenSSH's options. Merely
    /// cut off from the terminal, OpenSSH would send the server empty passwords.
    fn in_batch_mode(&self, remote: &Remote, own_command: Option<&str>) -> Option<String> {
        let setting = |key| remote.settings.value(&remote.url, key);
        let ssh = own_command
            .or(self.environment.get("GIT_SSH_COMMAND"))
            .or_else(|| setting("core.sshcommand"))
            .or_else(|| self.environment.get("GIT_SSH").is_none().then_some("ssh"))?;
        let variant = self.environment.get("GIT_SSH_VARIANT");
        let is_openssh = match variant.or_else(|| setting("ssh.variant")) {
            None | Some("auto") => {
                let words = shlex::split(ssh)?;
                Path::new(words.first()?).file_stem()? == "ssh"
            }
            Some(variant) => variant == "ssh",
        };
        is_openssh.then(|| format!("{ssh} -o BatchMode=yes"))
    }
}

impl Retry {
    fn judge(self, error: GitError) -> Failure<GitError> {
        let fault = match &error {
            // Other children will end, and make room.
            GitError::Child(ChildError::ProcessLimit { .. }) => {
                return Failure::Passing(error, None);
            }
            GitError::Failed { fault, .. } => *fault,
            _ => return Failure::Final(error),
        };
        let is_worth_it = match self {
            Self::Always => true,
            Self::UnlessRefused => fault == Fault::Interrupted || !fault.may_be_refusal(),
            Self::OnlyToConnect => !fault.may_be_refusal(),
        };
        if !is_worth_it || !fault.may_pass() {
            return Failure::Final(error);
        }
        let wait = (fault == Fault::RateLimited).then_some(WAIT_AFTER_RATE_LIMIT);
        Failure::Passing(error, wait)
    }
}

/// A wrapper around ssh, or a remote helper, says in its own words that it has no terminal.
fn may_need_person(remote: &Remote, output: &Output) -> bool {
    match Fault::of(output, &remote.host()) {
        Fault::Login | Fault::NoAnswer => true,
        Fault::Unknown => remote.transport() == Transport::Other,
        _ => false,
    }
}

fn conclude(remote: &Remote, output: Output) -> Result<String, GitError> {
    if output.succeeded {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(GitError::Failed {
        url: remote.url.clone(),
        fault: Fault::of(&output, &remote.host()),
        stderr: remote.scrub(&output.stderr),
    })
}
