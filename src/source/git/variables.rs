//! The variables that give git a source's key, a limit on stalls, and leave to prompt or not.

use std::process::Command;

use super::command::is_openssh;
use super::remote::Remote;
use super::repository::Repository;
use crate::config::environment::Environment;
use crate::source::retry::RetryPolicy;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Prompts {
    Allowed,
    Forbidden,
}

pub(super) struct Variables {
    environment: Environment,
    stall_seconds: u64,
}

impl Variables {
    pub fn new(environment: &Environment, retry_policy: RetryPolicy) -> Self {
        Self {
            environment: environment.clone(),
            // This is longer than for other requests, as a server may think before it sends a pack.
            stall_seconds: retry_policy.stall.as_secs() * 3,
        }
    }

    pub fn set(&self, command: &mut Command, repository: &Repository, prompts: Prompts) {
        self.limit_stalls(command, &repository.remote);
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
    }

    /// A limit of the user's own stays as it is.
    fn limit_stalls(&self, command: &mut Command, remote: &Remote) {
        let variables = ["GIT_HTTP_LOW_SPEED_LIMIT", "GIT_HTTP_LOW_SPEED_TIME"];
        let setting = remote.settings.value(&remote.url, "http.lowspeedtime");
        if self.environment.first(&variables).or(setting).is_none() {
            command.env(variables[0], "1");
            command.env(variables[1], self.stall_seconds.to_string());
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
        let takes_options = match variant.or_else(|| setting("ssh.variant")) {
            None | Some("auto") => is_openssh(ssh),
            Some(variant) => variant == "ssh",
        };
        takes_options.then(|| format!("{ssh} -o BatchMode=yes"))
    }
}
