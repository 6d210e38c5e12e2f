//! A host's token and services.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::error::QueryError;
use super::means::{Context, Means};
use crate::model::engine::Flavor;
use crate::model::host::Host;
use crate::model::secret_url::SecretUrl;
use crate::model::task_kind::Kind;
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::source::registry::Registry;

/// Each engine has its own CLI configuration, and so its own tokens.
#[derive(Hash)]
pub struct Token {
    pub host: Host,
    pub flavor: Flavor,
}

impl Query<Means> for Token {
    type Answer = Option<String>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Credentials;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("for {}", self.host)
    }

    async fn run(&self, cx: &Context) -> Result<Option<String>, QueryError> {
        Ok(cx.means().token(&self.host, self.flavor)?)
    }
}

/// A registry as one engine reaches it. Asking it discovers its services.
#[derive(Clone, Hash)]
pub struct RegistryHost {
    pub host: Host,
    /// A `host` block, which stands in for discovery.
    pub configured: Option<BTreeMap<String, String>>,
    pub flavor: Flavor,
}

impl RegistryHost {
    /// With a `host` block, the same name may be another registry, so its URL is part of what is remembered.
    /// It is masked: a login or a query does not say which registry it is.
    pub fn configured_url(&self, service: &str) -> Option<String> {
        let url = self.configured.as_ref()?.get(service)?;
        Some(SecretUrl::new(url).to_string())
    }
}

impl Query<Means> for RegistryHost {
    type Answer = Arc<Registry>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("services of {}", self.host)
    }

    fn host(&self) -> Option<String> {
        Some(self.host.to_string())
    }

    async fn run(&self, cx: &Context) -> Result<Arc<Registry>, QueryError> {
        let token = cx
            .ask(Token {
                host: self.host.clone(),
                flavor: self.flavor,
            })
            .await?;
        let registry = Registry::discover(
            &cx.means().http,
            self.host.clone(),
            token,
            self.configured.as_ref(),
        )?;
        Ok(Arc::new(registry))
    }
}
