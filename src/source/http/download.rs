//! A package's bytes, with any gzip encoding of the reply undone.
//!
//! Archives do not shrink, so gzip is not asked for. Buckets and caches send it all the same, if that
//! is how the file was uploaded.

use std::io::{self, Read};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;

use super::client::Http;
use super::error::HttpError;
use super::request::Request;
use super::transfer::{Progress, Transfer};
use crate::model::limits;
use crate::model::secret_url::SecretUrl;
use crate::store::error::TransferError;

/// Its read errors are a `TransferError` around an [`HttpError`].
pub struct Download<'a> {
    content: Box<dyn Read + Send + 'a>,
}

impl Http {
    pub fn download(
        &self,
        request: Request,
        progress: Arc<Progress>,
    ) -> Result<Download<'_>, HttpError> {
        let url = request.url.secret();
        let decodes_gzip = request.decodes_gzip;
        let transfer = Transfer::start(self, request.patient(), progress)?;
        let content: Box<dyn Read + Send> = if decodes_gzip && transfer.is_gzipped() {
            Box::new(Decoded {
                decoder: MultiGzDecoder::new(transfer),
                url,
                length: 0,
            })
        } else {
            Box::new(transfer)
        };
        Ok(Download { content })
    }
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.content.read(buffer)
    }
}

struct Decoded<'a> {
    decoder: MultiGzDecoder<Transfer<'a>>,
    url: SecretUrl,
    length: u64,
}

impl Decoded<'_> {
    /// An error of the transfer passes through the decoder. Any other is the decoder's own.
    fn attribute(&self, error: io::Error) -> io::Error {
        match error.downcast::<TransferError>() {
            Ok(transfer) => io::Error::other(transfer),
            Err(cause) => TransferError::wrap(HttpError::InvalidGzip {
                url: self.url.clone(),
                cause: Arc::new(cause),
            }),
        }
    }
}

impl Read for Decoded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let outcome = self.decoder.read(buffer);
        let count = outcome.map_err(|error| self.attribute(error))?;
        self.length += count as u64;
        limits::DOWNLOAD
            .check(self.length, &self.url)
            .map_err(|exceeded| TransferError::wrap(HttpError::from(exceeded)))?;
        Ok(count)
    }
}
