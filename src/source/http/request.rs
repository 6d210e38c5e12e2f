//! What to ask for, and with which credentials.

use std::fs::File;
use std::sync::Arc;

use base64::Engine as _;
use percent_encoding::percent_decode_str;
use ureq::http::Method;
use url::Url;

use super::http_url::HttpUrl;
use super::tls::CaBundle;

#[derive(Clone)]
pub struct Request {
    pub url: HttpUrl,
    pub(super) authorization: Option<String>,
    pub(super) signer: Option<Arc<dyn RequestSigner>>,
    pub(super) ca_bundle: Option<CaBundle>,
    pub(super) decodes_gzip: bool,
    pub(super) accept: Option<&'static str>,
    pub(super) stays_within_origin: bool,
    pub(super) persistence: Persistence,
}

/// What is sent after the head.
#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Nothing,
    File(&'a File),
    /// URL-encoded fields.
    Form(&'a str),
}

/// How much trouble a request is worth.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Persistence {
    /// It gets one attempt, and waits for no rate limit.
    Optional,
    /// It is tried again after a failure or a stall.
    Usual,
    /// As `Usual`, and its reply may take minutes to begin.
    Patient,
}

/// Credentials that depend on the time and the address, so that each attempt needs its own.
pub trait RequestSigner: Send + Sync {
    fn headers(&self, method: &Method, url: &Url) -> Vec<(&'static str, String)>;
}

impl Request {
    pub fn new(url: HttpUrl) -> Self {
        Self {
            url,
            authorization: None,
            signer: None,
            ca_bundle: None,
            decodes_gzip: true,
            accept: None,
            stays_within_origin: false,
            persistence: Persistence::Usual,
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

    /// Its credentials follow no redirect to another scheme, host or port, not even to a subdomain.
    pub fn within_origin(self) -> Self {
        Self {
            stays_within_origin: true,
            ..self
        }
    }

    pub fn accepting(self, media_types: &'static str) -> Self {
        Self {
            accept: Some(media_types),
            ..self
        }
    }

    pub fn signed_by(self, signer: Arc<dyn RequestSigner>) -> Self {
        Self {
            signer: Some(signer),
            ..self
        }
    }

    /// With a bundle, the machine's own authorities do not count.
    pub fn trusting(self, ca_bundle: Option<CaBundle>) -> Self {
        Self { ca_bundle, ..self }
    }

    /// Takes the body as it comes, whatever its `Content-Encoding`.
    pub fn undecoded(self) -> Self {
        Self {
            decodes_gzip: false,
            ..self
        }
    }

    /// For a server that may be passed over, and so must not cost much time.
    pub fn optional(self) -> Self {
        Self {
            persistence: Persistence::Optional,
            ..self
        }
    }

    /// For what the engines wait for without a limit. An optional request stays as it is.
    pub fn patient(mut self) -> Self {
        if self.persistence == Persistence::Usual {
            self.persistence = Persistence::Patient;
        }
        self
    }

    pub(super) fn is_patient(&self) -> bool {
        self.persistence == Persistence::Patient
    }

    pub(super) fn is_optional(&self) -> bool {
        self.persistence == Persistence::Optional
    }
}

fn basic(user: &str, password: &str) -> String {
    let login = format!("{user}:{password}");
    let encoded = base64::engine::general_purpose::STANDARD.encode(login);
    format!("Basic {encoded}")
}

/// The user and the password in a URL, decoded.
fn login_of(url: &Url) -> Option<(String, String)> {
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
