//! What to ask for, and with which credentials.

use base64::Engine as _;
use percent_encoding::percent_decode_str;
use url::Url;

use super::http_url::HttpUrl;

#[derive(Clone)]
pub struct Request {
    pub url: HttpUrl,
    pub(super) authorization: Option<String>,
    pub(super) retries: Option<u32>,
}

impl Request {
    pub fn new(url: HttpUrl) -> Self {
        Self {
            url,
            authorization: None,
            retries: None,
        }
    }

    pub fn bearer(self, token: Option<&str>) -> Self {
        Self {
            authorization: token.map(|token| format!("Bearer {}", token.trim())),
            ..self
        }
    }

    pub fn basic(self, login: Option<(String, String)>) -> Self {
        Self {
            authorization: login.map(|(user, password)| basic(&user, &password)),
            ..self
        }
    }

    /// Overrides the retry policy, for a server that may be skipped.
    pub fn with_retries(self, retries: u32) -> Self {
        Self {
            retries: Some(retries),
            ..self
        }
    }
}

fn basic(user: &str, password: &str) -> String {
    let login = format!("{user}:{password}");
    let encoded = base64::engine::general_purpose::STANDARD.encode(login);
    format!("Basic {encoded}")
}

/// The user and the password in a URL, decoded.
pub(super) fn login_of(url: &Url) -> Option<(String, String)> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(url.username()), decode(url.password().unwrap_or(""))))
}

/// The login in a URL as the value of an authorization header.
pub(super) fn authorization_of(url: &Url) -> Option<String> {
    login_of(url).map(|(user, password)| basic(&user, &password))
}
