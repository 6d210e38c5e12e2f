//! A provider's versions, and the choice among them.

use std::sync::Arc;

use futures_util::future::join_all;
use serde::Serialize;

use super::server::{Server, mirror_token};
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::{ProviderConstraints, ProviderVersion};
use crate::model::redact;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means};
use crate::scheduler::{Action, ForOneRun, Memory, OnDisk, Pool, Query, Remembered};
use crate::source::network_mirror::NetworkMirror;
use crate::source::provider_registry::{self, Listing};

/// The listing is empty if the server does not know the provider.
#[derive(Hash)]
pub struct ProviderVersions {
    pub server: Server,
    pub address: ProviderAddress,
}

impl Query<Means> for ProviderVersions {
    type Answer = Arc<Listing>;
    type Memo = OnDisk;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.address.short()
    }

    fn host(&self) -> Option<String> {
        Some(self.server.host()?.to_string())
    }

    async fn run(&self, cx: &Context) -> Result<Arc<Listing>, QueryError> {
        cx.because("a version is chosen afresh, or its package is not in the store");
        let http = &cx.means().http;
        let listing = match &self.server {
            Server::Registry(registry) => {
                let registry = cx.ask(registry.clone()).await?;
                provider_registry::versions(http, &registry, &self.address)?
            }
            Server::Mirror { base, flavor, .. } => {
                let token = mirror_token(cx, base, *flavor).await?;
                NetworkMirror {
                    http,
                    base: base.expose(),
                    token: token.as_deref(),
                }
                .versions(&self.address)?
            }
            Server::Oci(mirror) => {
                let client = cx.means().oci(&mirror.repository, mirror.flavor);
                client.provider_versions()?
            }
        };
        Ok(Arc::new(listing.unwrap_or_default()))
    }
}

/// The versions hold for one run. Only the registry's notices are kept, for runs that do not ask.
impl Remembered<Means> for ProviderVersions {
    fn restore(&self, _: &Memory) -> Option<Arc<Listing>> {
        None
    }

    fn remember(&self, listing: &Arc<Listing>, memory: &Memory) {
        let key = NoticesKey(&self.address);
        let notices: Vec<_> = listing
            .warnings
            .iter()
            .map(|text| redact::clean(text))
            .collect();
        if matches!(self.server, Server::Registry(_))
            && memory.load(&key).unwrap_or_default() != notices
        {
            memory.save(&key, &notices);
        }
    }
}

#[derive(Serialize)]
struct NoticesKey<'a>(&'a ProviderAddress);

impl Action for NoticesKey<'_> {
    type Record = Vec<String>;
    const NAME: &'static str = "registry warnings 1";
    const SURVIVES_REFRESH: bool = true;
}

/// What the registry said of a provider when its versions were last listed.
#[derive(Hash)]
pub struct RegistryNotices {
    pub address: ProviderAddress,
    /// A root that moves to another version has listed them just now, and must not get an earlier answer.
    pub version: ProviderVersion,
}

impl Query<Means> for RegistryNotices {
    type Answer = Vec<String>;
    type Memo = OnDisk;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("notices for {}", self.address.short())
    }

    /// Notices are never worth a request of their own.
    async fn run(&self, _: &Context) -> Result<Vec<String>, QueryError> {
        Ok(Vec::new())
    }
}

impl Remembered<Means> for RegistryNotices {
    fn restore(&self, memory: &Memory) -> Option<Vec<String>> {
        memory.load(&NoticesKey(&self.address))
    }

    fn remember(&self, _: &Vec<String>, _: &Memory) {}
}

/// The newest version that fits, of all that the sources offer together.
#[derive(Hash)]
pub struct SelectProvider {
    /// Each server, with the address that it knows the provider by.
    pub servers: Vec<(Server, ProviderAddress)>,
    /// What mirrors on disk have.
    pub on_disk: Vec<ProviderVersion>,
    pub address: ProviderAddress,
    pub constraints: ProviderConstraints,
}

#[derive(Clone)]
pub enum VersionChoice {
    Chosen(ProviderVersion),
    NoneFits { newest: ProviderVersion },
    NoneOffered,
}

impl Query<Means> for SelectProvider {
    type Answer = VersionChoice;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Select;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{} {}", self.address.short(), self.constraints)
            .trim_end()
            .to_owned()
    }

    async fn run(&self, cx: &Context) -> Result<VersionChoice, QueryError> {
        let servers = self.servers.iter().cloned();
        let listings =
            join_all(servers.map(|(server, address)| cx.ask(ProviderVersions { server, address })))
                .await;
        let mut offered = self.on_disk.clone();
        for listing in listings {
            offered.extend(listing?.versions.iter().cloned());
        }
        Ok(
            match (self.constraints.newest(&offered), offered.iter().max()) {
                (Some(version), _) => VersionChoice::Chosen(version.clone()),
                (None, Some(newest)) => VersionChoice::NoneFits {
                    newest: newest.clone(),
                },
                (None, None) => VersionChoice::NoneOffered,
            },
        )
    }
}
