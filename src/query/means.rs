//! What a query works with: ways to reach the network, other programs and the store.

use std::sync::Arc;

use crate::model::oci_address::OciRepository;
use crate::source::http::HttpUrl;
use crate::source::oci::{OciClient, OciSessions};

use super::cli_configs::CliConfigs;
use super::error::QueryError;
use crate::config::environment::Environment;
use crate::model::engine::Flavor;
use crate::model::host::Host;
use crate::scheduler::{self, World};
use crate::source::child::Children;
use crate::source::credentials::{CredentialsError, Logins};
use crate::source::engine::Engine;
use crate::source::git::Git;
use crate::source::http::{Http, Progress, Request};
use crate::source::retry::RetryPolicy;
use crate::source::slots::Slots;
use crate::store::Cache;

pub type Context = scheduler::Context<Means>;
/// A download is shown for as long as its task holds this.
pub type Transfer = Arc<Progress>;

/// Nothing here can change an answer, only whether one is had. Flags, variables and the CLI configuration stay out of
/// reach, so that whatever a query needs of them is one of its fields.
pub struct Means {
    pub http: Http,
    pub cache: Arc<Cache>,
    pub git: Git,
    pub children: Arc<Children>,
    pub logins: Logins,
    pub retry: RetryPolicy,
    pub engine_slots: Slots,
    oci_sessions: OciSessions,
    /// Only for their credentials.
    cli_configs: Arc<CliConfigs>,
    on_transfer: Box<OnTransfer>,
}

type OnTransfer = dyn Fn(String, &Transfer) + Send + Sync;

pub struct MeansSetup<'a> {
    pub environment: &'a Environment,
    pub cache: Arc<Cache>,
    pub cli_configs: Arc<CliConfigs>,
    pub is_offline: bool,
    /// Hears of each download as it starts.
    pub on_transfer: Box<OnTransfer>,
}

impl World for Means {
    type Error = QueryError;
}

impl Means {
    pub fn new(setup: MeansSetup<'_>) -> Self {
        let environment = setup.environment;
        let retry = RetryPolicy::new(environment, setup.is_offline);
        let children = Arc::<Children>::default();
        Self {
            http: Http::new(environment, retry),
            git: Git::new(children.clone(), setup.cache.clone(), environment, retry),
            cache: setup.cache,
            children,
            logins: Logins::new(environment),
            retry,
            engine_slots: Slots::default(),
            oci_sessions: OciSessions::default(),
            cli_configs: setup.cli_configs,
            on_transfer: setup.on_transfer,
        }
    }

    /// Roots share their requests, so all of them name the first engine that became known.
    pub fn introduce_as(&self, engine: &Engine, user_agent_suffix: &str) {
        let release = engine.release();
        let product = engine.dialect().product;
        let agent = format!(
            "{product}/{release} tfinit/{} {user_agent_suffix}",
            env!("CARGO_PKG_VERSION")
        );
        self.http.identify(vec![
            ("User-Agent", agent.trim().to_owned()),
            ("X-Terraform-Version", release.to_string()),
        ]);
    }

    /// Blocks, as a credentials helper may be asked.
    pub(super) fn token(
        &self,
        host: &Host,
        flavor: Flavor,
    ) -> Result<Option<String>, CredentialsError> {
        self.logins
            .token(host, self.cli_configs.of(flavor), &self.children)
    }

    pub(super) fn oci<'a>(
        &'a self,
        repository: &'a OciRepository,
        flavor: Flavor,
    ) -> OciClient<'a> {
        OciClient {
            http: &self.http,
            children: &self.children,
            logins: &self.logins,
            sessions: &self.oci_sessions,
            config: &self.cli_configs.of(flavor).oci,
            flavor,
            repository,
        }
    }

    /// A request for a package, which carries a `.netrc` login and never a registry's token.
    pub(super) fn download_request(&self, url: HttpUrl) -> Request {
        let login = self.logins.netrc_login(&url);
        Request::new(url).basic(login)
    }

    pub(super) fn announce(&self, label: String) -> Transfer {
        let transfer = Transfer::default();
        if !self.retry.is_offline {
            self.show(label, &transfer);
        }
        transfer
    }

    pub(super) fn show(&self, label: String, transfer: &Transfer) {
        (self.on_transfer)(label, transfer);
    }
}
