//! A layer's bytes, held to the size and the digest that its manifest gives.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use ureq::http::StatusCode;

use super::client::OciClient;
use super::error::OciError;
use crate::model::file_error::IoContext;
use crate::model::oci_digest::OciDigest;
use crate::source::http::{Download, Http, HttpError, Progress, Request};
use crate::store::error::TransferError;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Layer {
    pub digest: OciDigest,
    pub size: u64,
}

/// It fails as soon as the size is known to be wrong.
struct OfKnownSize<'a> {
    download: Download<'a>,
    layer: Layer,
    received: u64,
}

impl<'a> OciClient<'a> {
    /// The caller checks the digest, as it may hash the bytes anyway.
    pub fn download(
        &self,
        layer: &Layer,
        progress: Arc<Progress>,
    ) -> Result<impl Read + use<'a>, OciError> {
        let http: &'a Http = self.http;
        let request = Request::new(self.url(&format!("blobs/{}", layer.digest))?);
        let outcome = match http.download(self.as_last_authorised(&request)?, progress.clone()) {
            // The token has expired, or the manifest came from the cache. A download does not show the challenge.
            Err(HttpError::Refused { status, .. }) if status == StatusCode::UNAUTHORIZED => {
                self.send(Http::head, &request)?;
                http.download(self.as_last_authorised(&request)?, progress)
            }
            outcome => outcome,
        };
        Ok(OfKnownSize {
            download: outcome.map_err(|error| self.explain(error))?,
            layer: layer.clone(),
            received: 0,
        })
    }

    /// `place` is where `content` is read from.
    pub fn check_digest(
        &self,
        expected: &OciDigest,
        content: impl Read,
        place: &Path,
    ) -> Result<(), OciError> {
        let found = expected.of_same_kind(content).context("read", place)?;
        match found == *expected {
            true => Ok(()),
            false => Err(OciError::DigestMismatch {
                repository: self.repository.clone(),
                expected: expected.clone(),
                found,
            }),
        }
    }
}

impl Read for OfKnownSize<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.download.read(buffer)?;
        self.received += count as u64;
        let has_ended = count == 0 && !buffer.is_empty();
        let size = self.layer.size;
        if self.received > size || (has_ended && self.received < size) {
            let layer = self.layer.digest.clone();
            return Err(TransferError::wrap(OciError::SizeMismatch { layer, size }));
        }
        Ok(count)
    }
}
