//! Sends plain HTTP through a proxy with the whole URL in the request line.
//!
//! ureq would tunnel it with CONNECT, which most proxies allow only to port 443.

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, NextTimeout, TcpConnector, Transport,
};
use ureq::{Agent, Error};
use url::Url;

pub(super) fn agent(config: Config, proxy: &Url) -> Result<Agent, Error> {
    let address = format!(
        "http://{}:{}",
        proxy.host_str().unwrap_or_default(),
        proxy.port().unwrap_or(80)
    );
    let resolver = ToProxy(address.parse().map_err(|_| Error::InvalidProxyUrl)?);
    Ok(Agent::with_parts(
        config,
        ().chain(TcpConnector::default()).chain(WholeUrls),
        resolver,
    ))
}

/// Resolves every host to the proxy.
#[derive(Debug)]
struct ToProxy(Uri);

impl Resolver for ToProxy {
    fn resolve(
        &self,
        _: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, Error> {
        DefaultResolver::default().resolve(&self.0, config, timeout)
    }
}

#[derive(Debug)]
struct WholeUrls;

impl<Inner: Transport> Connector<Inner> for WholeUrls {
    type Out = Rewriting<Inner>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        chained: Option<Inner>,
    ) -> Result<Option<Self::Out>, Error> {
        let origin = format!(
            "http://{}",
            details
                .uri
                .authority()
                .map_or("", |authority| authority.as_str())
        );
        Ok(chained.map(|inner| Rewriting {
            inner,
            origin,
            is_between_requests: true,
        }))
    }
}

#[derive(Debug)]
struct Rewriting<Inner> {
    inner: Inner,
    origin: String,
    is_between_requests: bool,
}

impl<Inner: Transport> Transport for Rewriting<Inner> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, mut amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let (output, added) = (self.inner.buffers().output(), self.origin.len());
        if std::mem::take(&mut self.is_between_requests) {
            let target = output[..amount]
                .iter()
                .position(|&byte| byte == b'/')
                .filter(|_| amount + added <= output.len());
            let target =
                target.ok_or_else(|| Error::BadUri("the request is too long".to_owned()))?;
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
