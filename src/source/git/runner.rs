//! Runs git commands: within a host's limit, again after a passing failure, and with a person's help.

use std::sync::{Arc, RwLock};
use std::time::Duration;

use super::error::GitError;
use super::fault::Fault;
use super::remote::{Remote, Transport};
use super::repository::Repository;
use super::variables::{Prompts, Variables};
use crate::config::environment::Environment;
use crate::model::sync::unpoisoned;
use crate::source::child::{ChildError, Children, Output, time_limits};
use crate::source::retry::{Failure, RetryPolicy};
use crate::source::slots::Slots;

/// sshd drops connections beyond ten that are logging in at once.
const SSH_AT_ONCE: usize = 8;
const OTHERS_AT_ONCE: usize = 32;
/// git does not pass on a server's Retry-After.
const WAIT_AFTER_RATE_LIMIT: Duration = Duration::from_secs(2);

pub(super) struct Runner {
    children: Arc<Children>,
    variables: Variables,
    retry_policy: RetryPolicy,
    slots: Slots,
    /// Commands hold this shared. One that found no room for its processes runs again alone.
    room: RwLock<()>,
}

/// Which failures are worth another attempt at the same request.
#[derive(Clone, Copy)]
pub(super) enum Retry {
    /// There is no other way to get the same.
    Always,
    /// A failure that looks like a refusal is left to the caller, who can ask in another way.
    UnlessRefused,
    /// The caller will ask for less, whatever the server did.
    OnlyToConnect,
    Never,
}

impl Runner {
    pub fn new(
        children: Arc<Children>,
        environment: &Environment,
        retry_policy: RetryPolicy,
    ) -> Self {
        Self {
            children,
            variables: Variables::new(environment, retry_policy),
            retry_policy,
            slots: Slots::default(),
            room: RwLock::default(),
        }
    }

    pub fn children(&self) -> &Children {
        &self.children
    }

    pub fn locally(&self, repository: &Repository, arguments: &[&str]) -> Result<String, GitError> {
        let output = self.unattended(repository, arguments, None)?;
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
        // A fetch reports its progress. Writing a submodule's files, LFS included, is silent.
        let silence = Some(match repository.has_work_tree() {
            true => time_limits::silent_transfer(self.retry_policy.stall),
            false => time_limits::git_fetch(self.retry_policy.stall),
        });
        self.retry_policy.persist(|| {
            let _slot = self.slots.take(&remote.host(), at_once);
            let output = self.unattended(repository, arguments, silence)?;
            match conclude(remote, output) {
                Err(error) if self.may_need_person(remote, &error) => Err(Failure::Final(error)),
                outcome => outcome.map_err(|error| retry.judge(error)),
            }
        })
    }

    /// Many commands run at once, so none of them may prompt.
    pub fn unattended(
        &self,
        repository: &Repository,
        arguments: &[&str],
        silence: Option<Duration>,
    ) -> Result<Output, GitError> {
        // Without a terminal, an askpass program is a script that answers by itself.
        let prompts = if self.children.has_terminal() {
            Prompts::Forbidden
        } else {
            Prompts::Allowed
        };
        let run = || {
            repository.remove_stale_locks();
            let mut command = repository.command(arguments);
            self.variables.set(&mut command, repository, prompts);
            self.children.run_transfer(&mut command, silence)
        };
        let shared = unpoisoned(self.room.read());
        let outcome = run();
        drop(shared);
        if !lacked_room(&repository.remote, &outcome) {
            return Ok(outcome?);
        }
        let _alone = unpoisoned(self.room.write());
        Ok(run()?)
    }

    /// Runs a command that could not log in once more, alone on the terminal.
    pub fn or_with_person(
        &self,
        outcome: Result<String, GitError>,
        repository: &Repository,
        arguments: &[&str],
    ) -> Result<String, GitError> {
        let remote = &repository.remote;
        if !matches!(&outcome, Err(error) if self.may_need_person(remote, error)) {
            return outcome;
        }
        repository.remove_stale_locks();
        let mut command = repository.command(arguments);
        self.variables
            .set(&mut command, repository, Prompts::Allowed);
        let reason = format!("git may ask how to log in to {remote}");
        conclude(remote, self.children.run_on_terminal(&mut command, reason)?)
    }

    /// A wrapper around ssh, or a remote helper, says in its own words that it has no terminal.
    pub fn may_need_person(&self, remote: &Remote, error: &GitError) -> bool {
        let may_be_login = match error.fault() {
            Some(Fault::Login | Fault::NoAnswer) => true,
            Some(Fault::Unknown) => remote.transport() == Transport::Other,
            _ => false,
        };
        may_be_login && self.children.has_terminal()
    }
}

impl Retry {
    fn judge(self, error: GitError) -> Failure<GitError> {
        let Some(fault) = error.fault() else {
            return Failure::Final(error);
        };
        let is_worth_it = match self {
            Self::Always => true,
            Self::UnlessRefused => fault == Fault::Interrupted || !fault.may_be_refusal(),
            Self::OnlyToConnect => !fault.may_be_refusal(),
            Self::Never => false,
        };
        if !is_worth_it || !fault.may_pass() {
            return Failure::Final(error);
        }
        let wait = (fault == Fault::RateLimited).then_some(WAIT_AFTER_RATE_LIMIT);
        Failure::Passing(error, wait)
    }
}

fn lacked_room(remote: &Remote, outcome: &Result<Output, ChildError>) -> bool {
    match outcome {
        Ok(output) => !output.succeeded && Fault::of(output, &remote.host()) == Fault::ProcessLimit,
        Err(error) => matches!(error, ChildError::ProcessLimit { .. }),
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
