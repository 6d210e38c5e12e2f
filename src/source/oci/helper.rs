//! Asks a Docker credential helper.

use std::time::Duration;

use serde::Deserialize;

use super::error::{HelperFault, OciError};
use crate::config::cli_config::is_helper_name;
use crate::os;
use crate::source::child::{Children, Output};

#[derive(Deserialize)]
struct Answer {
    #[serde(rename = "Username", alias = "username")]
    user: String,
    #[serde(rename = "Secret", alias = "secret")]
    secret: String,
}

/// The user and the password, or `None` if the helper has none for the host.
pub(super) fn ask(
    name: &str,
    host: &str,
    children: &Children,
    silence: Duration,
) -> Result<Option<(String, String)>, OciError> {
    let failure = |fault| OciError::Helper {
        name: name.to_owned(),
        host: host.to_owned(),
        fault,
    };
    if !is_helper_name(name) {
        return Err(failure(HelperFault::Name));
    }
    let command = || {
        let mut command = os::command(format!("docker-credential-{name}"));
        command.arg("get");
        command
    };
    let reason = format!("docker-credential-{name} may ask about {host}");
    let question = format!("https://{host}");
    let output = children.question(command, &question, has_none, silence, reason)?;
    if has_none(&output) {
        return Ok(None);
    }
    if !output.succeeded {
        return Err(failure(HelperFault::Failed(output.stderr)));
    }
    match serde_json::from_slice::<Answer>(&output.stdout) {
        Ok(answer) if answer.user == "<token>" => Err(failure(HelperFault::IdentityToken)),
        Ok(answer) if answer.user.is_empty() && answer.secret.is_empty() => Ok(None),
        Ok(answer) => Ok(Some((answer.user, answer.secret))),
        Err(_) => Err(failure(HelperFault::InvalidOutput)),
    }
}

/// The protocol has no status for it, only these words.
fn has_none(output: &Output) -> bool {
    let printed = output.stdout.trim_ascii_start();
    !output.succeeded && printed.starts_with(b"credentials not found")
}
