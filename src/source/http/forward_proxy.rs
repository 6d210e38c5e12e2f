//! Sends plain HTTP through a proxy with the whole URL in the request line.
//!
//! ureq would tunnel it with CONNECT, which most proxies allow only to port 443.

use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

#[derive(Debug)]
pub(super) struct WholeUrls;

impl<Inner: Transport> Connector<Inner> for WholeUrls {
    type Out = Rewriting<Inner>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        chained: Option<Inner>,
    ) -> Result<Option<Self::Out>, Error> {
        let authority = details.uri.authority().map_or("", |known| known.as_str());
        let origin = format!("http://{authority}");
        Ok(chained.map(|inner| Rewriting {
            inner,
            origin,
            is_between_requests: true,
        }))
    }
}

#[derive(Debug)]
pub(super) struct Rewriting<Inner> {
    inner: Inner,
    origin: String,
    is_between_requests: bool,
}

impl<Inner: Transport> Transport for Rewriting<Inner> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        if std::mem::take(&mut self.is_between_requests) {
            let output = self.inner.buffers().output();
            let added = self.origin.len();
            // The first slash of a request line begins its target.
            let target = memchr::memchr(b'/', &output[..amount])
                .filter(|_| amount + added <= output.len())
                .ok_or_else(|| Error::BadUri("the request is too long".to_owned()))?;
            output.copy_within(target..amount, target + added);
            output[target..target + added].copy_from_slice(self.origin.as_bytes());
            amount += added;
        }
        self.inner.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.is_between_requests = true;
        self.inner.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }
}
