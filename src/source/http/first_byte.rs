//! Bears a long silence before a reply begins.
//!
//! Scanning proxies and cold mirrors say nothing until they have the whole file. Asking again would
//! only make them start over.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};
use ureq::{Error, Timeout};

use super::wait::{Announcer, Wait};

/// Repeats a read that stalls, until `limit` has passed. The error is then `Timeout::RecvResponse`.
pub(super) fn outlast_silence<T>(
    limit: Duration,
    host: &str,
    announcer: &Announcer,
    mut read: impl FnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let start = Instant::now();
    loop {
        match read() {
            Err(Error::Timeout(Timeout::PerRead)) if start.elapsed() < limit => {
                let host = host.to_owned();
                announcer.announce(Wait::FirstByte { host });
            }
            Err(Error::Timeout(Timeout::PerRead)) => {
                return Err(Error::Timeout(Timeout::RecvResponse));
            }
            outcome => return outcome,
        }
    }
}

/// For a request with a `timeout_recv_response`, that replaces the stall timeout until the head has come.
#[derive(Debug)]
pub(super) struct PatientConnector(pub Arc<Announcer>);

impl<Inner: Transport> Connector<Inner> for PatientConnector {
    type Out = PatientTransport<Inner>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        chained: Option<Inner>,
    ) -> Result<Option<Self::Out>, Error> {
        Ok(chained.map(|inner| PatientTransport {
            inner,
            host: details.uri.host().unwrap_or_default().to_owned(),
            announcer: self.0.clone(),
        }))
    }
}

#[derive(Debug)]
pub(super) struct PatientTransport<Inner> {
    inner: Inner,
    host: String,
    announcer: Arc<Announcer>,
}

impl<Inner: Transport> Transport for PatientTransport<Inner> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.inner.transmit_output(amount, timeout)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        let mut read = || self.inner.await_input(timeout);
        if timeout.reason != Timeout::RecvResponse {
            return read();
        }
        outlast_silence(*timeout.after, &self.host, &self.announcer, read)
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn silence_ends_at_the_limit() {
        let stalled = || Err::<(), _>(Error::Timeout(Timeout::PerRead));
        let outcome = outlast_silence(Duration::ZERO, "a.test", &Announcer::default(), stalled);
        assert!(matches!(
            outcome,
            Err(Error::Timeout(Timeout::RecvResponse))
        ));
    }
}
