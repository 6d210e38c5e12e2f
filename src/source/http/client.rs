//! Sends requests, follows redirects, and tries again.

use std::fs::File;
use std::io::Read;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use ureq::http::{self, HeaderMap, Method};
use url::Url;

use super::agents::{Agents, REQUESTS_PER_HOST};
use super::error::{HttpError, transport_failure};
use super::http_url::{HttpUrl, parse_url};
use super::reply::{Reply, header};
use super::request::{Request, authorization_of};
use crate::config::environment::Environment;
use crate::model::limits;
use crate::source::retry::{Failure, RetryPolicy};
use crate::source::slots::{Slot, Slots};

pub struct Http {
    agents: Agents,
    retry_policy: RetryPolicy,
    slots: Slots,
    /// These headers are sent with every request.
    identity: OnceLock<Vec<(&'static str, String)>>,
    pub requests: AtomicU64,
    pub bytes: AtomicU64,
}

/// A reply whose body has not been read.
pub(super) struct Opened<'a> {
    pub url: HttpUrl,
    pub response: http::Response<ureq::Body>,
    /// It must be held until the body has been read.
    pub slot: Slot<'a>,
}

impl Http {
    pub fn new(environment: &Environment, retry_policy: RetryPolicy) -> Self {
        Self {
            agents: Agents::new(environment, retry_policy.stall),
            retry_policy,
            slots: Slots::default(),
            identity: OnceLock::new(),
            requests: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
        }
    }

    /// Sets the headers that tell servers who is asking. The first call wins.
    pub fn identify(&self, headers: Vec<(&'static str, String)>) {
        self.identity.get_or_init(|| headers);
    }

    pub fn fetch(&self, request: &Request) -> Result<Reply, HttpError> {
        self.exchange(Method::GET, request, None)
    }

    pub fn head(&self, request: &Request) -> Result<Reply, HttpError> {
        self.exchange(Method::HEAD, request, None)
    }

    pub fn put(&self, request: &Request, body: &File) -> Result<Reply, HttpError> {
        self.exchange(Method::PUT, request, Some(body))
    }

    pub(super) fn retry_policy_for(&self, request: &Request) -> RetryPolicy {
        RetryPolicy {
            retries: request.retries.unwrap_or(self.retry_policy.retries),
            ..self.retry_policy
        }
    }

    fn exchange(
        &self,
        method: Method,
        request: &Request,
        content: Option<&File>,
    ) -> Result<Reply, HttpError> {
        self.retry_policy_for(request).persist(|| {
            let opened = self.open(&method, request, &[], content)?;
            self.read_whole(opened)
        })
    }

    fn read_whole(&self, opened: Opened<'_>) -> Result<Reply, Failure<HttpError>> {
        let url = opened.url.secret();
        let (head, body) = opened.response.into_parts();
        let mut reader = body.into_reader().take(limits::REPLY.most + 1);
        // A server that drips bytes never stalls, so a small reply also has a total budget.
        let deadline = Instant::now() + self.retry_policy.stall * 30;
        let mut body = Vec::new();
        let mut chunk = [0; 16 << 10];
        loop {
            match reader.read(&mut chunk) {
                Ok(0) => break,
                Ok(count) => body.extend_from_slice(&chunk[..count]),
                Err(error) => return Err(transport_failure(url, error.into())),
            }
            if Instant::now() > deadline {
                let timeout = ureq::Error::Timeout(ureq::Timeout::RecvBody);
                return Err(transport_failure(url, timeout));
            }
        }
        self.bytes.fetch_add(body.len() as u64, Ordering::Relaxed);
        limits::REPLY
            .check(body.len() as u64, format_args!("The reply of {url}"))
            .map_err(HttpError::from)?;
        Ok(Reply {
            status: head.status,
            url: opened.url,
            headers: head.headers,
            body,
        })
    }

    /// Makes one attempt, through any redirects.
    pub(super) fn open(
        &self,
        method: &Method,
        request: &Request,
        extra: &[(&str, &str)],
        content: Option<&File>,
    ) -> Result<Opened<'_>, Failure<HttpError>> {
        self.retry_policy
            .require_network(request.url.secret())
            .map_err(HttpError::from)?;
        let first_login = authorization_of(&request.url).or_else(|| request.authorization.clone());
        let mut url = request.url.clone();
        let mut has_left_home = false;
        for _ in 0..=limits::REDIRECTS.most {
            has_left_home |= !is_home(&request.url, &url);
            let inherited_login = first_login.clone().filter(|_| !has_left_home);
            let login = authorization_of(&url).or(inherited_login);
            url = url.without_login();

            let mut builder = http::Request::builder()
                .method(method)
                .uri(url.request_target());
            for (name, value) in self.identity.get().into_iter().flatten() {
                builder = builder.header(*name, value);
            }
            for (name, value) in extra {
                builder = builder.header(*name, *value);
            }
            if let Some(login) = login {
                builder = builder.header("Authorization", login);
            }

            let slot = self.slots.take(url.authority(), REQUESTS_PER_HOST);
            self.requests.fetch_add(1, Ordering::Relaxed);
            let response = self.agents.send(&url, builder, content)?;
            let status = response.status();
            match (status.as_u16(), header(response.headers(), "Location")) {
                (301..=303 | 307 | 308, Some(location)) => url = parse_url(location, Some(&url))?,
                (408 | 429 | 500 | 502.., _) => {
                    let url = url.secret();
                    let wait = retry_after(response.headers());
                    return Err(Failure::Passing(HttpError::Refused { url, status }, wait));
                }
                _ => {
                    return Ok(Opened {
                        url,
                        response,
                        slot,
                    });
                }
            }
        }
        let subject = format!("The request for {}", request.url.secret());
        Err(Failure::Final(limits::REDIRECTS.exceeded(subject).into()))
    }
}

/// Credentials follow a redirect only to the same host or its subdomains, and never from https to http.
fn is_home(first: &Url, next: &Url) -> bool {
    let home = first.host_str().unwrap_or_default();
    let host = next.host_str().unwrap_or_default();
    let is_within = host
        .strip_suffix(home)
        .is_some_and(|rest| rest.is_empty() || (rest.ends_with('.') && first.domain().is_some()));
    is_within && (next.scheme() == "https" || first.scheme() == "http")
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = header(headers, "Retry-After")?;
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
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
