//! The logins in a Docker-style configuration file.

use std::collections::BTreeMap;

use base64::Engine as _;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DockerConfig {
    auths: Option<BTreeMap<String, Option<Entry>>>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Deserialize)]
struct Entry {
    auth: Option<String>,
}

/// The parser's own message may quote a password, so only the line is kept.
pub struct MalformedAt {
    pub line: usize,
}

impl DockerConfig {
    pub fn parse(source: &[u8]) -> Result<Self, MalformedAt> {
        let source = source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source);
        serde_json::from_slice(source).map_err(|error| MalformedAt { line: error.line() })
    }

    /// Each `HOST[/PATH]` with its `auth`. Docker leaves an empty entry where a helper has the login.
    pub fn auths(&self) -> impl Iterator<Item = (&str, &str)> {
        self.auths.iter().flatten().filter_map(|(scope, entry)| {
            let auth = entry.as_ref()?.auth.as_deref()?;
            (!auth.is_empty()).then_some((scope.as_str(), auth))
        })
    }

    /// Each host with its helper's name.
    pub fn helpers(&self) -> impl Iterator<Item = (&str, &str)> {
        let named = self.cred_helpers.iter().flatten();
        named
            .map(|(host, name)| (host.as_str(), name.as_str()))
            .filter(|(_, name)| !name.is_empty())
    }

    /// The helper for any host.
    pub fn store(&self) -> Option<&str> {
        self.creds_store.as_deref().filter(|name| !name.is_empty())
    }
}

/// The user and the password in an `auth`.
pub fn decode_auth(auth: &str) -> Option<(String, String)> {
    let unwrapped = auth.replace(['\r', '\n'], "");
    let bytes = base64::engine::general_purpose::STANDARD.decode(unwrapped);
    let text = String::from_utf8(bytes.ok()?).ok()?;
    let (user, password) = text.split_once(':')?;
    Some((user.to_owned(), password.to_owned()))
}
