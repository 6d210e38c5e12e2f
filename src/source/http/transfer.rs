//! A large body as one unbroken stream: a cut or stalled transfer is resumed where it stopped.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ureq::BodyReader;
use ureq::http::{HeaderMap, Method, StatusCode};

use super::client::Http;
use super::error::{HttpError, transport_failure};
use super::first_byte::outlast_silence;
use super::reply::{header, is_gzipped};
use super::request::{Content, Request};
use crate::model::limits;
use crate::source::retry::Failure;
use crate::source::slots::Slot;
use crate::store::error::TransferError;

/// A transfer that got this much further has earned a fresh set of retries.
const REAL_PROGRESS: u64 = 1 << 20;

/// In bytes. The total is 0 while it is unknown.
#[derive(Debug, Default)]
pub struct Progress {
    pub received: AtomicU64,
    pub total: AtomicU64,
}

/// Gives the bytes as they are sent. Its read errors are a `TransferError` around an [`HttpError`].
pub(super) struct Transfer<'a> {
    http: &'a Http,
    request: Request,
    progress: Arc<Progress>,
    body: Option<Body<'a>>,
    /// It is known once the first reply has come.
    representation: Option<Representation>,
    offset: u64,
    failures: u32,
    last_failure_at: u64,
}

struct Body<'a> {
    reader: BodyReader<'static>,
    host: String,
    _slot: Slot<'a>,
}

/// Shows whether a later reply continues the same bytes.
struct Representation {
    etag: Option<String>,
    is_gzipped: bool,
}

impl Representation {
    fn of(headers: &HeaderMap) -> Self {
        Self {
            etag: header(headers, "ETag").map(str::to_owned),
            is_gzipped: is_gzipped(headers),
        }
    }

    fn is_continued_by(&self, later: &Self, offset: u64) -> bool {
        let etags = self.etag.as_ref().zip(later.etag.as_ref());
        let is_same_file = etags.is_none_or(|(first, later)| first == later);
        self.is_gzipped == later.is_gzipped && (is_same_file || offset == 0)
    }
}

impl<'a> Transfer<'a> {
    pub fn start(
        http: &'a Http,
        request: Request,
        progress: Arc<Progress>,
    ) -> Result<Self, HttpError> {
        let mut transfer = Self {
            http,
            request,
            progress,
            body: None,
            representation: None,
            offset: 0,
            failures: 0,
            last_failure_at: 0,
        };
        loop {
            match transfer.connect() {
                Ok(body) => {
                    transfer.body = Some(body);
                    return Ok(transfer);
                }
                Err(failure) => transfer.pause(failure)?,
            }
        }
    }

    pub fn is_gzipped(&self) -> bool {
        let representation = self.representation.as_ref();
        representation.is_some_and(|known| known.is_gzipped)
    }

    fn connect(&mut self) -> Result<Body<'a>, Failure<HttpError>> {
        let range = format!("bytes={}-", self.offset);
        let range = (self.offset > 0).then_some(("Range", range.as_str()));
        let opened = self.http.open(
            &Method::GET,
            &self.request,
            range.as_slice(),
            Content::Nothing,
        )?;
        let url = opened.url.secret();
        let (head, body) = opened.response.into_parts();

        let resumes_here = header(&head.headers, "Content-Range")
            .is_some_and(|range| range.starts_with(&format!("bytes {}-", self.offset)));
        let repeated = match head.status {
            StatusCode::PARTIAL_CONTENT if resumes_here => 0,
            // A server without ranges starts over.
            StatusCode::OK => self.offset,
            status => return Err(HttpError::Refused { url, status }.into()),
        };
        let representation = Representation::of(&head.headers);
        if let Some(first) = &self.representation
            && !first.is_continued_by(&representation, self.offset)
        {
            return Err(HttpError::Changed { url }.into());
        }
        if self.offset == 0 {
            let total = body.content_length().unwrap_or(0);
            limits::DOWNLOAD
                .check(total, &url)
                .map_err(HttpError::from)?;
            self.progress.total.store(total, Ordering::Relaxed);
            self.representation = Some(representation);
        }

        let mut reader = body.into_reader();
        let skipped = io::copy(&mut (&mut reader).take(repeated), &mut io::sink())
            .map_err(|error| transport_failure(url.clone(), error.into()))?;
        if skipped < repeated {
            return Err(HttpError::Changed { url }.into());
        }
        Ok(Body {
            reader,
            host: opened.url.host_str().unwrap_or_default().to_owned(),
            _slot: opened.slot,
        })
    }

    fn pause(&mut self, failure: Failure<HttpError>) -> Result<(), HttpError> {
        if self.offset - self.last_failure_at >= REAL_PROGRESS {
            self.failures = 0;
        }
        self.last_failure_at = self.offset;
        self.http
            .retry_policy_for(&self.request)
            .pause(&mut self.failures, failure)
    }

    /// A failure drops the body, and with it the connection and the slot.
    fn attempt(&mut self, buffer: &mut [u8]) -> Result<usize, Failure<HttpError>> {
        let mut body = match self.body.take() {
            Some(body) => body,
            None => self.connect()?,
        };
        let mut read = || Ok(body.reader.read(buffer)?);
        // Some scanners send the head at once, and hold back only the body.
        let outcome = if self.offset == 0 && self.request.is_patient() {
            let limit = self.http.retry_policy_for(&self.request).first_byte();
            outlast_silence(limit, &body.host, &self.http.announcer, read)
        } else {
            read()
        };
        let count = outcome.map_err(|error| transport_failure(self.request.url.secret(), error))?;
        self.body = Some(body);

        let amount = count as u64;
        self.offset += amount;
        self.progress.received.fetch_add(amount, Ordering::Relaxed);
        self.http.bytes.fetch_add(amount, Ordering::Relaxed);
        if self.offset > limits::DOWNLOAD.most {
            let exceeded = limits::DOWNLOAD.exceeded(self.request.url.secret());
            return Err(Failure::Final(exceeded.into()));
        }
        Ok(count)
    }
}

impl Read for Transfer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.attempt(buffer) {
                Ok(count) => return Ok(count),
                Err(failure) => self.pause(failure).map_err(TransferError::wrap)?,
            }
        }
    }
}
