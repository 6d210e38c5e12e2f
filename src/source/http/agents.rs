//! ureq agents with their connection pools, one for each route, made on first use.

use std::collections::HashMap;
use std::fs::File;
use std::io::Seek;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body, http};
use url::Url;

use super::error::{HttpError, transport_failure};
use super::forward_proxy;
use super::proxy::Proxies;
use super::request::authorization_of;
use crate::config::environment::Environment;
use crate::source::retry::Failure;

pub const REQUESTS_PER_HOST: usize = 16;

pub(super) struct Agents {
    proxies: Proxies,
    stall: Duration,
    /// By scheme and proxy.
    made: Mutex<HashMap<(String, Option<Url>), Agent>>,
    tls: OnceLock<TlsConfig>,
}

impl Agents {
    pub fn new(environment: &Environment, stall: Duration) -> Self {
        Self {
            proxies: Proxies::new(environment),
            stall,
            made: Mutex::default(),
            tls: OnceLock::new(),
        }
    }

    pub fn send(
        &self,
        url: &Url,
        mut request: http::request::Builder,
        content: Option<&File>,
    ) -> Result<http::Response<Body>, Failure<HttpError>> {
        let proxy = self.proxies.for_url(url)?;
        let forwarder = proxy
            .clone()
            .filter(|proxy| proxy.scheme() == "http" && url.scheme() == "http");
        if let Some(login) = forwarder.as_ref().and_then(authorization_of) {
            request = request.header("Proxy-Authorization", login);
        }
        let mut made = self.made.lock().unwrap_or_else(PoisonError::into_inner);
        let route = (url.scheme().to_owned(), proxy.clone());
        let agent = match made.get(&route) {
            Some(agent) => agent.clone(),
            None => made
                .entry(route)
                .or_insert(self.make(url, proxy, forwarder)?)
                .clone(),
        };
        drop(made);
        let send = || match content {
            None => agent.run(request.body(())?),
            Some(mut file) => {
                file.rewind()?;
                agent.run(request.body(file)?)
            }
        };
        send().map_err(|error| transport_failure(url.into(), error))
    }

    fn make(
        &self,
        url: &Url,
        proxy: Option<Url>,
        forwarder: Option<Url>,
    ) -> Result<Agent, HttpError> {
        let invalid = |_: ureq::Error| HttpError::InvalidProxy;
        let tunnel = proxy.filter(|_| forwarder.is_none());
        let stall = Some(self.stall);
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_redirects_will_error(false)
            .max_idle_connections(32)
            .max_idle_connections_per_host(REQUESTS_PER_HOST)
            .timeout_resolve(stall)
            .timeout_connect(stall)
            .timeout_per_read(stall)
            .timeout_per_write(stall);
        if url.scheme() == "https" || tunnel.is_some() {
            config = config.tls_config(self.tls.get_or_init(tls).clone());
        }
        let config = config
            .proxy(
                tunnel
                    .map(|proxy| ureq::Proxy::new(proxy.as_str()))
                    .transpose()
                    .map_err(invalid)?,
            )
            .build();
        match forwarder {
            Some(proxy) => forward_proxy::agent(config, &proxy).map_err(invalid),
            None => Ok(config.new_agent()),
        }
    }
}

/// The roots are the system's, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but aws-lc adds 60 ms to a first request"
)]
fn tls() -> TlsConfig {
    let found = rustls_native_certs::load_native_certs().certs;
    let roots: Vec<_> = found
        .iter()
        .map(|der| Certificate::from_der(der).to_owned())
        .collect();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::new_with_certs(&roots))
        .build()
}
