//! A large body as one unbroken stream: a cut or stalled transfer is resumed where it stopped.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ureq::BodyReader;
use ureq::http::{Method, StatusCode};

use super::client::Http;
use super::error::{HttpError, transport_failure};
use super::reply::header;
use super::request::Request;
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

/// Its read errors are a `TransferError` around an [`HttpError`].
pub struct Download<'a> {
    http: &'a Http,
    request: Request,
    progress: Arc<Progress>,
    body: Option<(BodyReader<'static>, Slot<'a>)>,
    /// Shows whether a resumed reply is of the same file.
    validator: Option<String>,
    offset: u64,
    failures: u32,
    last_failure_at: u64,
}

impl Http {
    pub fn download(
        &self,
        request: Request,
        progress: Arc<Progress>,
    ) -> Result<Download<'_>, HttpError> {
        let mut download = Download {
            http: self,
            request,
            progress,
            body: None,
            validator: None,
            offset: 0,
            failures: 0,
            last_failure_at: 0,
        };
        while let Err(failure) = download.connect() {
            download.pause(failure)?;
        }
        Ok(download)
    }
}

impl Download<'_> {
    fn connect(&mut self) -> Result<(), Failure<HttpError>> {
        let range = format!("bytes={}-", self.offset);
        let extra = if self.offset > 0 {
            &[("Range", range.as_str())][..]
        } else {
            &[]
        };
        let opened = self.http.open(&Method::GET, &self.request, extra, None)?;
        let url = opened.url.secret();
        let (head, body) = opened.response.into_parts();
        let resumes_here = || {
            header(&head.headers, "Content-Range")
                .is_some_and(|range| range.starts_with(&format!("bytes {}-", self.offset)))
        };
        let repeated = match head.status {
            StatusCode::PARTIAL_CONTENT if resumes_here() => 0,
            StatusCode::OK => self.offset,
            status => return Err(HttpError::Refused { url, status }.into()),
        };
        let validator = header(&head.headers, "ETag").map(str::to_owned);
        if self.offset == 0 {
            let total = body.content_length().unwrap_or(0);
            limits::DOWNLOAD
                .check(total, &url)
                .map_err(HttpError::from)?;
            self.progress.total.store(total, Ordering::Relaxed);
            self.validator = validator;
        } else if validator.is_some() && self.validator.is_some() && validator != self.validator {
            return Err(HttpError::Changed { url }.into());
        }
        let mut reader = body.into_reader();
        // A server without ranges starts over.
        io::copy(&mut (&mut reader).take(repeated), &mut io::sink())
            .map_err(|error| transport_failure(url, error.into()))?;
        self.body = Some((reader, opened.slot));
        Ok(())
    }

    fn pause(&mut self, failure: Failure<HttpError>) -> Result<(), HttpError> {
        self.body = None;
        if self.offset - std::mem::replace(&mut self.last_failure_at, self.offset) >= REAL_PROGRESS
        {
            self.failures = 0;
        }
        self.http
            .retry_policy_for(&self.request)
            .pause(&mut self.failures, failure)
    }

    fn attempt(&mut self, buffer: &mut [u8]) -> Result<usize, Failure<HttpError>> {
        if self.body.is_none() {
            self.connect()?;
        }
        let count = self
            .body
            .as_mut()
            .map_or(Ok(0), |(reader, _)| reader.read(buffer))
            .map_err(|error| transport_failure(self.request.url.secret(), error.into()))?;
        self.offset += count as u64;
        self.progress
            .received
            .fetch_add(count as u64, Ordering::Relaxed);
        self.http.bytes.fetch_add(count as u64, Ordering::Relaxed);
        limits::DOWNLOAD
            .check(self.offset, self.request.url.secret())
            .map_err(HttpError::from)?;
        Ok(count)
    }
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.attempt(buffer) {
                Ok(count) => return Ok(count),
                Err(failure) => self.pause(failure).map_err(TransferError::wrap)?,
            }
        }
    }
}
