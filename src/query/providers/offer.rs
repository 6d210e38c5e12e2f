//! What a registry offers for one platform, and the check of its signature.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use crate::model::package_hash::PackageHash;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::Context;
use crate::query::registry::RegistryHost;
use crate::source::provider_registry::{self, Offer, SigningRules, Target};
use crate::source::signature::Signer;

type Verdict = Result<(Signer, BTreeSet<PackageHash>), QueryError>;

/// The signature is checked while the zip arrives, and the zip enters the store only after both.
pub struct SignedOffer {
    pub offer: Offer,
    target: Target,
    rules: SigningRules,
    verdict: OnceLock<Verdict>,
}

impl SignedOffer {
    /// `None` if the registry has no package for the platform. It blocks.
    pub(super) async fn ask(
        cx: &Context,
        registry: &RegistryHost,
        target: &Target,
        rules: SigningRules,
    ) -> Result<Option<Arc<Self>>, QueryError> {
        let registry = cx.ask(registry.clone()).await?;
        let offer = provider_registry::offer(&cx.means().http, &registry, target, rules)?;
        Ok(offer.map(|offer| {
            Arc::new(Self {
                offer,
                target: target.clone(),
                rules,
                verdict: OnceLock::new(),
            })
        }))
    }

    /// Gives the signer and the hashes that it vouches for. Whoever calls first does the work.
    pub(super) fn authenticate(&self, cx: &Context) -> Verdict {
        let check = || Ok(self.offer.authenticate(&cx.means().http, self.rules)?);
        self.verdict
            .get_or_init(|| cx.stage(Kind::Verify, self.target.to_string(), check))
            .clone()
    }
}

impl Hash for SignedOffer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (
            self.offer.zip,
            &self.offer.download_url,
            &self.target,
            self.rules,
        )
            .hash(state);
    }
}
