//! The HTTP client. Redirects, proxies and retries are handled here, by the rules of Go's client.

mod agents;
mod download;
mod forward_proxy;
mod proxy;

use std::fs::File;
use std::io::Read;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use base64::Engine as _;
use serde::de::DeserializeOwned;
use ureq::http::{self, HeaderMap, Method, StatusCode};
use url::Url;

use self::agents::Agents;
pub use self::download::{Download, Progress};
use super::retry::{Failure, RetryPolicy};
use super::slots::{Slot, Slots};
use crate::config::environment::Environment;
use crate::model::diagnostic::{Diagnose, Diagnostic, Result};
use crate::model::limits;

pub const REQUESTS_PER_HOST: usize = 16;

pub struct Http {
    agents: Agents,
    patience: RetryPolicy,
    slots: Slots,
    /// Sent with every request.
    headers: Vec<(&'static str, String)>,
    pub requests: AtomicU64,
    pub bytes: AtomicU64,
}

#[derive(Clone)]
pub struct Request {
    pub url: Url,
    authorization: Option<String>,
    retries: Option<u32>,
}

/// A whole reply, with any status that is not worth retrying.
pub struct Reply {
    pub status: StatusCode,
    /// After redirects.
    pub url: Url,
    headers: HeaderMap,
    pub body: Vec<u8>,
}

/// A reply whose body has not been read.
struct Opened<'a> {
    url: Url,
    response: http::Response<ureq::Body>,
    _slot: Slot<'a>,
}

pub fn parse_url(text: &str, base: Option<&Url>) -> Result<Url> {
    let parsed = Url::options()
        .base_url(base)
        .parse(text)
        .map_err(|error| error.to_string());
    let checked = parsed.and_then(|url| {
        if ["http", "https"].contains(&url.scheme()) {
            Ok(url)
        } else {
            Err("it is not http or https".to_owned())
        }
    });
    checked.map_err(|reason| {
        Diagnostic::error("Invalid URL", format!("{text:?} cannot be used: {reason}."))
            .hint("correct it where it is set or served")
    })
}

impl Request {
    pub fn new(url: Url) -> Self {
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

    /// For a server that may be skipped.
    pub fn with_retries(self, retries: u32) -> Self {
        Self {
            retries: Some(retries),
            ..self
        }
    }
}

fn basic(user: &str, password: &str) -> String {
    format!(
        "Basic {}",
        base64::engine::general_purpose::STANDARD.encode(format!("{user}:{password}"))
    )
}

/// Moves a URL's user and password into a header value.
fn take_login(url: &mut Url) -> Option<String> {
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    let header = (!url.username().is_empty() || url.password().is_some()).then(|| {
        basic(
            &decode(url.username()),
            &decode(url.password().unwrap_or("")),
        )
    });
    let _ = (url.set_username(""), url.set_password(None));
    header
}

impl Http {
    pub fn new(
        environment: &Environment,
        patience: RetryPolicy,
        headers: Vec<(&'static str, String)>,
    ) -> Self {
        let (requests, bytes) = (AtomicU64::new(0), AtomicU64::new(0));
        Self {
            agents: Agents::new(environment, patience.stall),
            patience,
            slots: Slots::default(),
            headers,
            requests,
            bytes,
        }
    }

    pub fn fetch(&self, request: &Request) -> Result<Reply> {
        self.exchange(Method::GET, request, None)
    }

    pub fn head(&self, request: &Request) -> Result<Reply> {
        self.exchange(Method::HEAD, request, None)
    }

    pub fn put(&self, request: &Request, body: &File) -> Result<Reply> {
        self.exchange(Method::PUT, request, Some(body))
    }

    fn patience_for(&self, request: &Request) -> RetryPolicy {
        RetryPolicy {
            retries: request.retries.unwrap_or(self.patience.retries),
            ..self.patience
        }
    }

    fn exchange(&self, method: Method, request: &Request, content: Option<&File>) -> Result<Reply> {
        self.patience_for(request).persist(|| {
            let Opened {
                url,
                response,
                _slot,
            } = self.open(&method, request, &[], content)?;
            let (head, body) = response.into_parts();
            let (mut reader, mut body) =
                (body.into_reader().take(limits::REPLY.most + 1), Vec::new());
            // A server that drips bytes never stalls, so a small reply also has a total budget.
            let deadline = std::time::Instant::now() + self.patience.stall * 30;
            let mut chunk = [0; 16 << 10];
            while let count @ 1.. = reader
                .read(&mut chunk)
                .map_err(|error| interrupted(&url, error.into()))?
            {
                body.extend_from_slice(&chunk[..count]);
                if std::time::Instant::now() > deadline {
                    return Err(interrupted(
                        &url,
                        ureq::Error::Timeout(ureq::Timeout::RecvBody),
                    ));
                }
            }
            self.bytes.fetch_add(body.len() as u64, Ordering::Relaxed);
            limits::REPLY
                .check(body.len() as u64, format_args!("The reply of {url}"))
                .map_err(Diagnostic::from)?;
            Ok(Reply {
                status: head.status,
                url,
                headers: head.headers,
                body,
            })
        })
    }

    /// One attempt, through any redirects.
    fn open(
        &self,
        method: &Method,
        request: &Request,
        extra: &[(&str, &str)],
        content: Option<&File>,
    ) -> Result<Opened<'_>, Failure<Diagnostic>> {
        self.patience
            .require_network(&request.url)
            .map_err(Diagnostic::from)?;
        let mut url = request.url.clone();
        let first_login = take_login(&mut url).or_else(|| request.authorization.clone());
        let mut has_left_home = false;
        for _ in 0..=limits::REDIRECTS.most {
            has_left_home |= !is_home(&request.url, &url);
            let login =
                take_login(&mut url).or_else(|| first_login.clone().filter(|_| !has_left_home));
            url.set_fragment(None);
            let mut builder = http::Request::builder().method(method).uri(url.as_str());
            let fixed = self
                .headers
                .iter()
                .map(|(name, value)| (*name, value.as_str()));
            for (name, value) in fixed
                .chain(extra.iter().copied())
                .chain(login.as_deref().map(|value| ("Authorization", value)))
            {
                builder = builder.header(name, value);
            }
            let slot = self.slots.take(url.authority(), REQUESTS_PER_HOST);
            self.requests.fetch_add(1, Ordering::Relaxed);
            let response = self
                .agents
                .send(&url, builder, content)?
                .map_err(|error| interrupted(&url, error))?;
            let status = response.status();
            match header(response.headers(), "Location")
                .filter(|_| matches!(status.as_u16(), 301..=303 | 307 | 308))
            {
                Some(location) => url = parse_url(location, Some(&url))?,
                None if matches!(status.as_u16(), 408 | 429 | 500 | 502..) => {
                    return Err(Failure::Passing(
                        refused(&url, status),
                        retry_after(response.headers()),
                    ));
                }
                None => {
                    return Ok(Opened {
                        url,
                        response,
                        _slot: slot,
                    });
                }
            }
        }
        Err(limits::REDIRECTS
            .exceeded(format_args!("The request for {}", request.url))
            .diagnostic()
            .into())
    }
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    pub fn successful(self) -> Result<Self> {
        if self.status.is_success() {
            Ok(self)
        } else {
            Err(refused(&self.url, self.status))
        }
    }

    pub fn invalid(&self, problem: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(
            "Invalid reply",
            format!("The reply of {} cannot be used: {problem}.", self.url),
        )
        .hint("check that the address is right and that no proxy answers in its place")
    }

    /// Reads the first value and ignores what follows, as the engines do.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&mut serde_json::Deserializer::from_slice(&self.body))
            .map_err(|error| self.invalid(error))
    }

    pub fn typed_json<T: DeserializeOwned>(&self) -> Result<T> {
        match self
            .header("Content-Type")
            .and_then(|value| value.split(';').next())
            .unwrap_or_default()
            .trim()
        {
            media if media.eq_ignore_ascii_case("application/json") => self.json(),
            media => Err(self.invalid(format_args!(
                "its content type is {media:?}, not application/json"
            ))),
        }
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    std::str::from_utf8(headers.get(name)?.as_bytes())
        .ok()
        .filter(|value| !value.is_empty())
}

/// Credentials follow a redirect only to the same host or its subdomains, and never from https to http.
fn is_home(first: &Url, next: &Url) -> bool {
    let (home, host) = (
        first.host_str().unwrap_or_default(),
        next.host_str().unwrap_or_default(),
    );
    let is_within = host
        .strip_suffix(home)
        .is_some_and(|rest| rest.is_empty() || (rest.ends_with('.') && first.domain().is_some()));
    is_within && (next.scheme() == "https" || first.scheme() == "http")
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = header(headers, "Retry-After")?;
    let until_date = || {
        Some(
            httpdate::parse_http_date(value)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
    value
        .parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(until_date)
}

fn refused(url: &Url, status: StatusCode) -> Diagnostic {
    let hint = match status.as_u16() {
        401 | 403 => {
            "check the credentials for that host: a TF_TOKEN_* variable or credentials block for a registry, .netrc for a download"
        }
        404 => "check the address",
        _ => "try again later; what is locked and cached keeps working meanwhile",
    };
    Diagnostic::error("Request refused", format!("{url} answered {status}.")).hint(hint)
}

fn interrupted(url: &Url, error: ureq::Error) -> Failure<Diagnostic> {
    let diagnostic = Diagnostic::error(
        "Request failed",
        format!("{url} could not be fetched: {error}."),
    );
    let is_tls = |error: &std::io::Error| {
        error
            .get_ref()
            .is_some_and(|inner| inner.is::<rustls::Error>())
    };
    match &error {
        ureq::Error::Io(error) if !is_tls(error) => {}
        ureq::Error::Io(_) | ureq::Error::Rustls(_) | ureq::Error::Tls(_) => {
            return Failure::Final(
                diagnostic
                    .hint("if the host uses a private certificate authority, set SSL_CERT_FILE"),
            );
        }
        ureq::Error::Http(_) | ureq::Error::BadUri(_) => {
            return Failure::Final(
                diagnostic.hint("check the address and the token for stray characters"),
            );
        }
        _ => {}
    }
    Failure::Passing(diagnostic.hint("check the host's name, the network and any proxy; TF_REGISTRY_CLIENT_TIMEOUT sets how long silence is borne"), None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_stay_home() {
        let home = Url::parse("https://reg.test/a").unwrap();
        for (next, expected) in [
            ("https://reg.test:8443/b", true),
            ("https://cdn.reg.test/", true),
            ("https://evilreg.test/", false),
            ("https://reg.test.cdn.test/", false),
            ("http://reg.test/", false),
        ] {
            assert_eq!(
                is_home(&home, &Url::parse(next).unwrap()),
                expected,
                "{next}"
            );
        }
    }
}
