//! A source of providers that is reached over the network.

use super::oci::OciMirror;
use crate::model::engine::Flavor;
use crate::model::host::Host;
use crate::model::secret_url::SecretUrl;
use crate::query::error::QueryError;
use crate::query::means::Context;
use crate::query::registry::{RegistryHost, Token};
use crate::source::network_mirror;

#[derive(Clone, Hash)]
pub enum Server {
    Registry(RegistryHost),
    Mirror {
        base: SecretUrl,
        flavor: Flavor,
        /// The hashes that it lists for a version are pooled over all platforms.
        is_trusted: bool,
    },
    Oci(OciMirror),
}

impl Server {
    pub(super) fn host(&self) -> Option<Host> {
        match self {
            Self::Registry(registry) => Some(registry.host.clone()),
            Self::Mirror { base, .. } => network_mirror::host_of(base.expose()).ok(),
            Self::Oci(mirror) => Host::parse_any_form(mirror.repository.host()).ok(),
        }
    }
}

pub(super) async fn mirror_token(
    cx: &Context,
    base: &SecretUrl,
    flavor: Flavor,
) -> Result<Option<String>, QueryError> {
    let host = network_mirror::host_of(base.expose())?;
    cx.ask(Token { host, flavor }).await
}
