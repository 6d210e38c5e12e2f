//! Finds a host's token, and a download's login.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use url::Url;

use super::child::{ChildError, Children, time_limits};
use super::retry::RetryPolicy;
use crate::config::cli_config::CliConfig;
use crate::config::environment::Environment;
use crate::format::netrc;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::host::Host;
use crate::model::provider::Platform;
use crate::os;

#[derive(Clone, Debug, thiserror::Error)]
pub enum CredentialsError {
    #[error("{} gave no credentials for {host}. {stderr}", program.display())]
    HelperFailed {
        program: PathBuf,
        host: Host,
        stderr: String,
    },
    #[error(transparent)]
    Child(#[from] ChildError),
}

impl Diagnose for CredentialsError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::HelperFailed { .. } => Diagnostic::error("Credentials helper failed", self)
                .hint("log in to the helper's store, or set a TF_TOKEN_* variable"),
            Self::Child(cause) => cause.diagnostic(),
        }
    }
}

/// The user's credentials. It hides the environment, so that its holder cannot read a setting.
pub struct Logins {
    environment: Environment,
}

impl Logins {
    pub fn new(environment: &Environment) -> Self {
        Self {
            environment: environment.clone(),
        }
    }

    /// Takes the token from `TF_TOKEN_*`, else from a `credentials` block, else from the helper.
    pub fn token(
        &self,
        host: &Host,
        config: &CliConfig,
        children: &Children,
    ) -> Result<Option<String>, CredentialsError> {
        let configured = config.tokens.get(host).map(String::as_str);
        if let Some(token) = self.token_variable(host).or(configured) {
            return Ok(Some(token.to_owned()));
        }
        let Some((name, arguments)) = &config.credentials_helper else {
            return Ok(None);
        };
        match find_helper(name, config) {
            Some(program) => self.ask_helper(program, arguments, host, children),
            None => Ok(None),
        }
    }

    pub fn netrc_login(&self, url: &Url) -> Option<(String, String)> {
        let default_name = if os::IS_WINDOWS { "_netrc" } else { ".netrc" };
        let path = match self.environment.get("NETRC") {
            Some(path) => PathBuf::from(path),
            None => self.environment.home()?.join(default_name),
        };
        let text = std::fs::read(path).ok()?;
        let machine = &url[url::Position::BeforeHost..url::Position::AfterPort];
        netrc::login(&String::from_utf8_lossy(&text), &[machine])
    }

    /// The object stores find their own credentials in it.
    pub(super) fn environment(&self) -> &Environment {
        &self.environment
    }

    /// How long a program that fetches credentials may stay silent.
    pub(super) fn helper_silence(&self) -> Duration {
        time_limits::credentials(RetryPolicy::new(&self.environment, false).stall)
    }

    fn token_variable(&self, host: &Host) -> Option<&str> {
        let names_host = |name: &str| {
            let spelled_out = name.replace("__", "-").replace('_', ".");
            Host::parse_any_form(&spelled_out).is_ok_and(|named| named == *host)
        };
        let mut variables = self.environment.with_prefix("TF_TOKEN_");
        variables.find_map(|(name, token)| names_host(name).then_some(token))
    }

    fn ask_helper(
        &self,
        program: PathBuf,
        arguments: &[String],
        host: &Host,
        children: &Children,
    ) -> Result<Option<String>, CredentialsError> {
        let command = || {
            let mut command = Command::new(&program);
            command.args(arguments).args(["get", host.ascii()]);
            command
        };
        let reason = format!("the credentials helper may ask about {host}");
        let output = children.run_or_ask(command, self.helper_silence(), reason)?;
        match serde_json::from_slice::<serde_json::Value>(&output.stdout) {
            Ok(reply) if output.succeeded => Ok(reply["token"].as_str().map(str::to_owned)),
            _ => Err(CredentialsError::HelperFailed {
                program,
                host: host.clone(),
                stderr: output.stderr,
            }),
        }
    }
}

/// Finds the newest version of a helper among the user's plugins.
fn find_helper(name: &str, config: &CliConfig) -> Option<PathBuf> {
    let plugins = config.user_dir.as_ref()?.join("plugins");
    let stem = format!("terraform-credentials-{name}");
    let mut candidates = Vec::new();
    for folder in [plugins.join(Platform::current().to_string()), plugins] {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if let Some(suffix) = version_suffix(&path, &stem) {
                candidates.push((semver::Version::parse(suffix).ok(), path));
            }
        }
    }
    candidates.into_iter().max().map(|(_, path)| path)
}

/// The version in a file name of the form `STEM[_vVERSION][.exe]`. It is empty if the name has none.
fn version_suffix<'a>(path: &'a Path, stem: &str) -> Option<&'a str> {
    let name = path.file_name()?.to_str()?.trim_end_matches(".exe");
    match name.strip_prefix(stem)? {
        "" => Some(""),
        rest => rest.strip_prefix("_v"),
    }
}
