//! ureq agents with their connection pools, one for each route, made on first use.

use std::collections::HashMap;
use std::io::Seek;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustls::ClientConfig;
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::typestate::AgentScope;
use ureq::unversioned::transport::{
    ConnectProxyConnector, Connector, SocksConnector, TcpConnector,
};
use ureq::{Agent, AsSendBody, Body, http};
use url::Url;

use super::error::{HttpError, transport_failure};
use super::first_byte::PatientConnector;
use super::forward_proxy::WholeUrls;
use super::proxy::{Proxies, Route};
use super::request::{Content, Request, authorization_of};
use super::resolver::SystemResolver;
use super::throttle::REQUESTS_PER_HOST;
use super::tls::{CaBundle, TlsConnector, Trust, client_config};
use super::wait::Announcer;
use crate::config::environment::Environment;
use crate::model::sync::lock;
use crate::source::retry::{Failure, RetryPolicy};

pub(super) struct Agents {
    proxies: Proxies,
    retry_policy: RetryPolicy,
    announcer: Arc<Announcer>,
    machine_tls: Arc<ClientConfig>,
    made: Mutex<HashMap<(Route, Option<CaBundle>), Agent>>,
}

impl Agents {
    pub fn new(
        environment: &Environment,
        retry_policy: RetryPolicy,
        announcer: Arc<Announcer>,
    ) -> Self {
        Self {
            proxies: Proxies::new(environment),
            retry_policy,
            announcer,
            machine_tls: client_config(Trust::of_machine(environment)),
            made: Mutex::default(),
        }
    }

    /// Sends one message on behalf of `request`. After a redirect, `url` is not the request's own.
    pub fn send(
        &self,
        request: &Request,
        url: &Url,
        mut head: http::request::Builder,
        content: Content<'_>,
    ) -> Result<http::Response<Body>, Failure<HttpError>> {
        let route = self.proxies.route(url)?;
        if let Route::Forwarded(proxy) = &route
            && let Some(login) = authorization_of(proxy)
        {
            head = head.header("Proxy-Authorization", login);
        }
        let agent = self.agent(route, request.ca_bundle.clone())?;
        let first_byte = request.is_patient().then(|| self.retry_policy.first_byte());
        let send = || match content {
            Content::Nothing => run(&agent, head.body(())?, first_byte),
            Content::Form(fields) => {
                let head = head.header("Content-Type", "application/x-www-form-urlencoded");
                run(&agent, head.body(fields)?, first_byte)
            }
            Content::File(mut file) => {
                file.rewind()?;
                run(&agent, head.body(file)?, first_byte)
            }
        };
        send().map_err(|error| transport_failure(url.into(), error))
    }

    fn agent(&self, route: Route, ca_bundle: Option<CaBundle>) -> Result<Agent, HttpError> {
        let key = (route, ca_bundle);
        let mut made = lock(&self.made);
        if let Some(agent) = made.get(&key) {
            return Ok(agent.clone());
        }
        let (route, ca_bundle) = &key;
        let tls = match ca_bundle {
            Some(bundle) => client_config(Trust::only(bundle.clone())),
            None => self.machine_tls.clone(),
        };
        let agent = match route {
            Route::Direct => self.connecting(None, tls),
            Route::Tunnel(proxy) => {
                let proxy = ureq::Proxy::new(proxy.as_str());
                self.connecting(Some(proxy.map_err(|_| HttpError::InvalidProxy)?), tls)
            }
            Route::Forwarded(proxy) => {
                let proxy = proxy.origin().ascii_serialization().parse();
                self.forwarding(proxy.map_err(|_| HttpError::InvalidProxy)?, tls)
            }
        };
        made.insert(key, agent.clone());
        Ok(agent)
    }

    /// An agent whose connections end at the host of the request.
    fn connecting(&self, tunnel: Option<ureq::Proxy>, config: Arc<ClientConfig>) -> Agent {
        let connector =
            ().chain(SocksConnector::default())
                .chain(ConnectProxyConnector::default())
                .chain(TcpConnector::default())
                .chain(TlsConnector { config, peer: None })
                .chain(PatientConnector(self.announcer.clone()));
        let config = self.config().proxy(tunnel).build();
        Agent::with_parts(config, connector, SystemResolver { peer: None })
    }

    /// An agent whose connections end at the proxy.
    fn forwarding(&self, proxy: Uri, config: Arc<ClientConfig>) -> Agent {
        let peer = Some(proxy);
        let resolver = SystemResolver { peer: peer.clone() };
        let connector =
            ().chain(TcpConnector::default())
                .chain(TlsConnector { config, peer })
                .chain(WholeUrls)
                .chain(PatientConnector(self.announcer.clone()));
        Agent::with_parts(self.config().proxy(None).build(), connector, resolver)
    }

    fn config(&self) -> ConfigBuilder<AgentScope> {
        let stall = Some(self.retry_policy.stall);
        Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_redirects_will_error(false)
            .max_idle_connections(4 * REQUESTS_PER_HOST)
            .max_idle_connections_per_host(REQUESTS_PER_HOST)
            .timeout_connect(stall)
            .timeout_per_read(stall)
            .timeout_per_write(stall)
    }
}

fn run(
    agent: &Agent,
    message: http::Request<impl AsSendBody>,
    first_byte: Option<Duration>,
) -> Result<http::Response<Body>, ureq::Error> {
    let config = agent.configure_request(message);
    agent.run(config.timeout_recv_response(first_byte).build())
}
