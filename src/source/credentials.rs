//! Finds a host's token, and a download's login.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use url::Url;

use crate::config::cli_config::CliConfig;
use crate::config::environment::Environment;
use crate::format::netrc;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;
use crate::model::host::Host;
use crate::model::provider::Platform;

/// From `TF_TOKEN_*`, else a `credentials` block, else the helper.
pub fn token(host: &Host, environment: &Environment, config: &CliConfig) -> Result<Option<String>> {
    let names_host = |name: &str| {
        Host::parse_any_form(&name.replace("__", "-").replace('_', "."))
            .is_ok_and(|named| named == *host)
    };
    let variable = environment
        .with_prefix("TF_TOKEN_")
        .find(|(name, _)| names_host(name))
        .map(|(_, token)| token.to_owned());
    match variable.or_else(|| config.tokens.get(host).cloned()) {
        None => from_helper(host, config),
        token => Ok(token),
    }
}

fn from_helper(host: &Host, config: &CliConfig) -> Result<Option<String>> {
    let Some((name, arguments)) = &config.credentials_helper else {
        return Ok(None);
    };
    let Some(program) = find_helper(name, config) else {
        return Ok(None);
    };
    let output = Command::new(&program)
        .args(arguments)
        .args(["get", host.ascii()])
        .stdin(Stdio::null())
        .output()
        .context("run", &program)?;
    let reply = serde_json::from_slice::<serde_json::Value>(&output.stdout)
        .ok()
        .filter(|_| output.status.success());
    let reply = reply.ok_or_else(|| {
        let detail = format!(
            "{} gave no credentials for {host}. {}",
            program.display(),
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Diagnostic::error("Credentials helper failed", detail)
            .hint("log in to the helper's store, or set a TF_TOKEN_* variable")
    })?;
    Ok(reply["token"].as_str().map(str::to_owned))
}

fn find_helper(name: &str, config: &CliConfig) -> Option<PathBuf> {
    let (plugins, stem) = (
        config.user_dir.as_ref()?.join("plugins"),
        format!("terraform-credentials-{name}"),
    );
    let version = |path: &PathBuf| {
        let rest = path
            .file_name()?
            .to_str()?
            .trim_end_matches(".exe")
            .strip_prefix(&stem)?;
        if rest.is_empty() {
            Some(None)
        } else {
            rest.strip_prefix("_v")
                .map(|version| semver::Version::parse(version).ok())
        }
    };
    let folders = [plugins.join(Platform::current().to_string()), plugins];
    let files = folders
        .iter()
        .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten())
        .map(|entry| entry.path());
    files
        .filter_map(|path| Some((version(&path)?, path)))
        .max()
        .map(|(_, path)| path)
}

pub fn netrc_login(url: &Url, environment: &Environment) -> Option<(String, String)> {
    let default = || {
        Some(
            environment
                .home()?
                .join(if cfg!(windows) { "_netrc" } else { ".netrc" }),
        )
    };
    let text = std::fs::read(
        environment
            .get("NETRC")
            .map(PathBuf::from)
            .or_else(default)?,
    )
    .ok()?;
    let machine = &url[url::Position::BeforeHost..url::Position::AfterPort];
    netrc::login(&String::from_utf8_lossy(&text), &[machine])
}
