//! A reply that has been read whole.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use ureq::http::{HeaderMap, StatusCode};

use super::error::HttpError;
use super::http_url::HttpUrl;
use super::json;

/// It may have any status that is not worth retrying.
pub struct Reply {
    pub status: StatusCode,
    /// The address that answered, after any redirects.
    pub url: HttpUrl,
    pub(super) headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.headers, name)
    }

    pub fn successful(self) -> Result<Self, HttpError> {
        if self.status.is_success() {
            return Ok(self);
        }
        Err(HttpError::Refused {
            url: self.url.secret(),
            status: self.status,
        })
    }

    /// Reads it as the engines do, which is with names in any letter case.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, HttpError> {
        json::from_slice(&self.body).map_err(|cause| HttpError::InvalidJson {
            url: self.url.secret(),
            cause: Arc::new(cause),
        })
    }

    /// Like [`Self::json`], for the protocols that also insist on the content type.
    pub fn typed_json<T: DeserializeOwned>(&self) -> Result<T, HttpError> {
        let content_type = self.header("Content-Type").unwrap_or_default();
        let media_type = content_type.split(';').next().unwrap_or_default().trim();
        if !media_type.eq_ignore_ascii_case("application/json") {
            return Err(HttpError::NotJson {
                url: self.url.secret(),
                found: media_type.to_owned(),
            });
        }
        self.json()
    }
}

/// An empty header counts as absent.
pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let value = std::str::from_utf8(headers.get(name)?.as_bytes()).ok()?;
    (!value.is_empty()).then_some(value)
}

pub(super) fn is_gzipped(headers: &HeaderMap) -> bool {
    header(headers, "Content-Encoding").is_some_and(|name| name.eq_ignore_ascii_case("gzip"))
}
