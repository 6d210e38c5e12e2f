//! The layer that holds a provider's zip in an OCI mirror.

use crate::model::digest::Digest;
use crate::model::engine::Flavor;
use crate::model::oci_address::OciRepository;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means};
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::source::oci::Layer;
use crate::source::provider_registry::Target;

/// The repository that mirrors one provider, as one engine reaches it.
#[derive(Clone, Hash)]
pub struct OciMirror {
    pub repository: OciRepository,
    pub flavor: Flavor,
}

#[derive(Clone, Hash)]
pub struct ProviderLayer {
    pub(super) mirror: OciMirror,
    pub(super) layer: Layer,
    /// The layer's digest, which is the zip's `zh:`.
    pub zip: Digest,
}

/// `None` if the mirror has the version, but not for the platform. It downloads no package.
#[derive(Hash)]
pub struct FindLayer {
    pub mirror: OciMirror,
    pub target: Target,
}

impl Query<Means> for FindLayer {
    type Answer = Option<ProviderLayer>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("layer of {}", self.target)
    }

    fn host(&self) -> Option<String> {
        Some(self.mirror.repository.host().to_owned())
    }

    async fn run(&self, cx: &Context) -> Result<Option<ProviderLayer>, QueryError> {
        let client = cx.means().oci(&self.mirror.repository, self.mirror.flavor);
        let found = client.provider_layer(&self.target.version, &self.target.platform)?;
        Ok(found.map(|(layer, zip)| ProviderLayer {
            mirror: self.mirror.clone(),
            layer,
            zip,
        }))
    }
}
