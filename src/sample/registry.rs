//! The registry's handle: how clients reach it, and what tests and benchmarks can set and observe.

use std::io;
use std::path::{self, Path};
use std::sync::Mutex;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::catalog::Catalog;
use super::files::AtPath;
use super::server::Server;
use super::server::fault::Fault;
use super::server::reply::Reply;
use super::server::traffic::Request;
use crate::model::sync::lock;

/// The host name in provider and module addresses. It is reserved, so it never resolves.
pub const HOST: &str = "registry.example.test";

/// A provider registry, module registry, mirror, git host and file server on a loopback port.
///
/// Paths may be given with or without their leading slash. Dropping the registry stops it.
pub struct Registry {
    pub(super) server: Server,
    pub(super) catalog: Mutex<Catalog>,
}

impl Registry {
    /// Starts an empty registry that keeps its files in `scratch`. The caller removes that folder.
    pub fn start(scratch: &Path) -> io::Result<Registry> {
        let server = Server::start(path::absolute(scratch).at(scratch)?)?;
        let registry = Registry {
            server,
            catalog: Mutex::new(Catalog::new()?),
        };
        let services = json!({"modules.v1": "/v1/modules/", "providers.v1": "/v1/providers/"});
        registry.route(".well-known/terraform.json", Reply::json(&services));
        Ok(registry)
    }

    pub fn url(&self, path: &str) -> String {
        format!(
            "http://{}/{}",
            self.server.address,
            path.trim_start_matches('/')
        )
    }

    /// The text for `TF_CLI_CONFIG_FILE` that sends [`HOST`] here. Discovery would insist on HTTPS.
    pub fn cli_config(&self) -> String {
        let modules = self.url("v1/modules/");
        let providers = self.url("v1/providers/");
        format!(
            r#"host "{HOST}" {{
  services = {{
    "modules.v1"   = "{modules}"
    "providers.v1" = "{providers}"
  }}
}}
"#
        )
    }

    /// Answers `GET` and `HEAD` for `path`, whatever the query, in place of any earlier reply.
    pub fn serve(
        &self,
        path: &str,
        status: u16,
        headers: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) {
        let reply = headers
            .iter()
            .fold(Reply::new(status, body), |reply, (name, value)| {
                reply.header(name, value)
            });
        self.route(path, reply);
    }

    pub(super) fn route(&self, path: &str, reply: Reply) {
        self.server.state.site.insert(path, reply);
    }

    /// The requests so far, in the order in which they were answered.
    pub fn requests(&self) -> Vec<Request> {
        self.server.state.traffic.requests()
    }

    /// Body bytes sent so far.
    pub fn bytes_sent(&self) -> u64 {
        self.server.state.traffic.bytes_sent()
    }

    /// The most requests that were being answered at one time.
    pub fn peak_concurrency(&self) -> usize {
        self.server.state.traffic.peak_concurrency()
    }

    /// Empties the request log and zeroes the counters.
    pub fn clear_requests(&self) {
        self.server.state.traffic.clear();
    }

    /// Answers 401 wherever the path contains `pattern`, unless `token` comes as a bearer token.
    pub fn require_token(&self, pattern: &str, token: &str) {
        self.server
            .state
            .site
            .protect(pattern, format!("Bearer {token}"));
    }

    /// As [`Registry::require_token`], for basic authentication.
    pub fn require_password(&self, pattern: &str, user: &str, password: &str) {
        let credentials = BASE64_STANDARD.encode(format!("{user}:{password}"));
        self.server
            .state
            .site
            .protect(pattern, format!("Basic {credentials}"));
    }

    /// Spoils the next `count` requests whose path contains `pattern`, or all of them for `None`.
    /// Of several faults that match, the oldest applies.
    pub fn fault(&self, pattern: &str, fault: Fault, count: Option<usize>) {
        self.server.state.faults.add(pattern, fault, count);
    }

    pub fn clear_faults(&self) {
        self.server.state.faults.clear();
    }

    /// Delays each request by one round trip, and each new connection by two more, for TCP and TLS.
    pub fn set_round_trip(&self, round_trip: Duration) {
        lock(&self.server.state.link).round_trip = round_trip;
    }

    /// Limits all connections together to `megabits` a second. Zero lifts the limit.
    pub fn set_link_speed(&self, megabits: u64) {
        lock(&self.server.state.link).megabits = megabits;
    }
}
