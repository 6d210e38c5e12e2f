//! Sends requests, follows redirects, and tries again.

use std::fs::File;
use std::io::Read;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Instant, SystemTime};

use flate2::bufread::MultiGzDecoder;
use ureq::http::{self, Method, StatusCode};
use url::Url;

use super::agents::Agents;
use super::error::{HttpError, transport_failure};
use super::http_url::{HttpUrl, parse_url};
use super::reply::{Reply, header, is_gzipped};
use super::request::{Content, Request, authorization_of};
use super::retry_after::{rate_limit_reset, retry_after};
use super::throttle::{REQUESTS_PER_HOST, Throttle, Verdict};
use super::wait::{Announcer, Wait};
use crate::config::environment::Environment;
use crate::model::limits;
use crate::model::secret_url::SecretUrl;
use crate::source::retry::{Failure, LONGEST_WAIT, RetryPolicy};
use crate::source::slots::{Slot, Slots};

type Response = http::Response<ureq::Body>;

pub struct Http {
    agents: Agents,
    retry_policy: RetryPolicy,
    slots: Slots,
    throttle: Throttle,
    pub(super) announcer: Arc<Announcer>,
    /// These headers are sent with every request.
    identity: OnceLock<Vec<(&'static str, String)>>,
    pub requests: AtomicU64,
    pub bytes: AtomicU64,
}

/// A request on its way through redirects.
struct Hop<'a> {
    method: &'a Method,
    request: &'a Request,
    headers: &'a [(&'a str, &'a str)],
    content: Content<'a>,
    url: HttpUrl,
    /// Once it is set, the request's own credentials stay behind.
    has_left_home: bool,
}

/// A reply whose body has not been read.
pub(super) struct Opened<'a> {
    pub url: HttpUrl,
    pub response: Response,
    /// It must be held until the body has been read.
    pub slot: Slot<'a>,
}

impl Http {
    pub fn new(environment: &Environment, retry_policy: RetryPolicy) -> Self {
        let announcer = Arc::<Announcer>::default();
        Self {
            agents: Agents::new(environment, retry_policy, announcer.clone()),
            retry_policy,
            slots: Slots::default(),
            throttle: Throttle::new(retry_policy.rate_limit()),
            announcer,
            identity: OnceLock::new(),
            requests: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
        }
    }

    /// Sets the headers that tell servers who is asking. The first call wins.
    pub fn identify(&self, headers: Vec<(&'static str, String)>) {
        self.identity.get_or_init(|| headers);
    }

    /// Sets who hears of long waits, once for each host and cause. The first call wins.
    pub fn on_wait(&self, listener: impl Fn(&Wait) + Send + Sync + 'static) {
        self.announcer.listen(Box::new(listener));
    }

    pub fn fetch(&self, request: &Request) -> Result<Reply, HttpError> {
        self.exchange(Method::GET, request, Content::Nothing)
    }

    pub fn head(&self, request: &Request) -> Result<Reply, HttpError> {
        self.exchange(Method::HEAD, request, Content::Nothing)
    }

    pub fn put(&self, request: &Request, body: &File) -> Result<Reply, HttpError> {
        self.exchange(Method::PUT, request, Content::File(body))
    }

    /// It is tried again like any request, so it must be safe to repeat.
    pub fn post_form(&self, request: &Request, fields: &str) -> Result<Reply, HttpError> {
        self.exchange(Method::POST, request, Content::Form(fields))
    }

    pub(super) fn retry_policy_for(&self, request: &Request) -> RetryPolicy {
        let mut policy = self.retry_policy;
        if request.is_optional() {
            policy.retries = 0;
        }
        policy
    }

    fn exchange(
        &self,
        method: Method,
        request: &Request,
        content: Content<'_>,
    ) -> Result<Reply, HttpError> {
        let takes_gzip = request.decodes_gzip && method == Method::GET;
        let accept = takes_gzip.then_some(("Accept-Encoding", "gzip"));
        self.retry_policy_for(request).persist(|| {
            let opened = self.open(&method, request, accept.as_slice(), content)?;
            let mut reply = self.read_whole(opened)?;
            let has_content = reply.status.is_success() && !reply.body.is_empty();
            if takes_gzip && has_content && is_gzipped(&reply.headers) {
                reply.body = gunzip(&reply.body, reply.url.secret())?;
            }
            Ok(reply)
        })
    }

    fn read_whole(&self, opened: Opened<'_>) -> Result<Reply, Failure<HttpError>> {
        let url = opened.url.secret();
        let (head, body) = opened.response.into_parts();
        let mut reader = body.into_reader().take(limits::REPLY.most + 1);
        let deadline = Instant::now() + self.retry_policy.whole_reply();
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
        check_size(&body, &url)?;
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
        headers: &[(&str, &str)],
        content: Content<'_>,
    ) -> Result<Opened<'_>, Failure<HttpError>> {
        self.retry_policy
            .require_network(request.url.secret())
            .map_err(HttpError::from)?;
        let mut hop = Hop {
            method,
            request,
            headers,
            content,
            url: request.url.clone(),
            has_left_home: false,
        };
        for _ in 0..=limits::REDIRECTS.most {
            let url = hop.url.clone().without_login();
            let slot = self.slots.take(url.authority(), REQUESTS_PER_HOST);
            let response = self.send_within_rate_limit(&hop, &url)?;
            let status = response.status();
            if is_passing_failure(status) {
                let url = url.secret();
                let wait = retry_after(response.headers(), SystemTime::now());
                return Err(Failure::Passing(HttpError::Refused { url, status }, wait));
            }
            let Some(location) = redirect_target(&response) else {
                return Ok(Opened {
                    url,
                    response,
                    slot,
                });
            };
            hop.url = parse_url(location, Some(&url))?;
            hop.has_left_home |= match request.stays_within_origin {
                true => request.url.origin() != hop.url.origin(),
                false => !is_home(&request.url, &hop.url),
            };
        }
        let subject = format!("The request for {}", request.url.secret());
        Err(Failure::Final(limits::REDIRECTS.exceeded(subject).into()))
    }

    /// Sends the hop until the host stops answering 429, which uses up none of the retries.
    /// A 429 that is not worth waiting out is returned like any other reply.
    fn send_within_rate_limit(
        &self,
        hop: &Hop<'_>,
        url: &HttpUrl,
    ) -> Result<Response, Failure<HttpError>> {
        loop {
            let turn = self.throttle.wait_for_turn(url.authority());
            self.requests.fetch_add(1, Ordering::Relaxed);
            let head = self.head_of(hop);
            let response = self.agents.send(hop.request, url, head, hop.content)?;
            let status = response.status();
            if status != StatusCode::TOO_MANY_REQUESTS {
                if !is_passing_failure(status) && redirect_target(&response).is_none() {
                    turn.answered();
                }
                return Ok(response);
            }

            let now = SystemTime::now();
            let asked = retry_after(response.headers(), now)
                .or_else(|| rate_limit_reset(response.headers(), now))
                .unwrap_or_default();
            if hop.request.is_optional() || asked > LONGEST_WAIT {
                return Ok(response);
            }
            if turn.refused(asked) == Verdict::GiveUp {
                let url = url.secret();
                return Err(Failure::Final(HttpError::Refused { url, status }));
            }
            let host = url.host_str().unwrap_or_default().to_owned();
            self.announcer.announce(Wait::RateLimit { host });
        }
    }

    fn head_of(&self, hop: &Hop<'_>) -> http::request::Builder {
        let mut head = http::Request::builder()
            .method(hop.method)
            .uri(hop.url.request_target());
        for (name, value) in self.identity.get().into_iter().flatten() {
            head = head.header(*name, value);
        }
        for (name, value) in hop.headers {
            head = head.header(*name, *value);
        }
        if let Some(media_types) = hop.request.accept {
            head = head.header("Accept", media_types);
        }
        for (name, value) in hop.credentials() {
            head = head.header(name, value);
        }
        head
    }
}

impl Hop<'_> {
    /// A login in the address comes before the request's own credentials.
    fn credentials(&self) -> Vec<(&'static str, String)> {
        let mut login = authorization_of(&self.url);
        if !self.has_left_home {
            if let Some(signer) = &self.request.signer {
                return signer.headers(self.method, &self.url);
            }
            login = login
                .or_else(|| authorization_of(&self.request.url))
                .or_else(|| self.request.authorization.clone());
        }
        Vec::from_iter(login.map(|login| ("Authorization", login)))
    }
}

fn is_passing_failure(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 500 | 502..)
}

fn redirect_target(response: &Response) -> Option<&str> {
    let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
    header(response.headers(), "Location").filter(|_| is_redirect)
}

fn gunzip(encoded: &[u8], url: SecretUrl) -> Result<Vec<u8>, Failure<HttpError>> {
    let mut decoder = MultiGzDecoder::new(encoded).take(limits::REPLY.most + 1);
    let mut body = Vec::new();
    if let Err(cause) = decoder.read_to_end(&mut body) {
        // Only here does a cut show, if the reply had no length.
        let cause = Arc::new(cause);
        return Err(Failure::Passing(
            HttpError::InvalidGzip { url, cause },
            None,
        ));
    }
    check_size(&body, &url)?;
    Ok(body)
}

fn check_size(body: &[u8], url: &SecretUrl) -> Result<(), HttpError> {
    Ok(limits::REPLY.check(body.len() as u64, format_args!("The reply of {url}"))?)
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
