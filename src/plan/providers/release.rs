//! Asks a server for one package, by the rules of the root's engine.

use super::locked_layer;
use crate::model::package_hash::PackageHash;
use crate::model::provider::{Platform, ProviderAddress};
use crate::plan::inputs::Inputs;
use crate::query::providers::{
    LockedRelease, ProviderRelease, ReleaseKey, Server, Unzipped, VerifiedRelease,
};
use crate::query::{Context, QueryError};
use crate::source::provider_registry::{SigningRules, Target};

pub(super) fn signing_rules(inputs: &Inputs, address: &ProviderAddress) -> SigningRules {
    let dialect = inputs.dialect();
    let is_enforced = |name| {
        dialect.accepts_unsigned_default && inputs.reader.variable(name).as_deref() == Some("true")
    };
    let is_default_registry = address.host == dialect.registry();
    let accepts_unsigned = dialect.accepts_unsigned_default
        && is_default_registry
        && !is_enforced("OPENTOFU_ENFORCE_GPG_VALIDATION");
    SigningRules {
        accepts_unsigned,
        refuses_expired_keys: is_enforced("OPENTOFU_ENFORCE_GPG_EXPIRATION"),
        records_all_platforms: dialect.reads_registry_packages && accepts_unsigned,
        checks_packages: dialect.reads_registry_packages,
    }
}

pub(super) fn is_stored(inputs: &Inputs, target: &Target) -> bool {
    inputs.options().stores_all_platforms || target.platform == Platform::current()
}

/// `known_as` is the server's name for the provider of `target`.
pub(super) fn key(
    inputs: &Inputs,
    server: &Server,
    known_as: &ProviderAddress,
    target: &Target,
) -> ReleaseKey {
    ReleaseKey {
        server: server.clone(),
        service: inputs
            .registry(&known_as.host)
            .configured_url("providers.v1"),
        target: Target {
            address: known_as.clone(),
            ..target.clone()
        },
        rules: signing_rules(inputs, known_as),
        records_mirror_hashes: inputs.dialect().records_mirror_hashes,
        is_stored: is_stored(inputs, target),
    }
}

/// The release, if this machine has verified and stored it. It makes no request.
pub(super) async fn stored(
    cx: &Context,
    key: &ReleaseKey,
) -> Result<Option<VerifiedRelease>, QueryError> {
    let recalled = cx
        .recall(ProviderRelease {
            key: key.clone(),
            refused: None,
        })
        .await?;
    Ok(recalled.flatten())
}

/// `None` if the server has no such package. The caller holds it to `locked`.
pub(super) async fn fetch(
    cx: &Context,
    key: ReleaseKey,
    locked: &[PackageHash],
) -> Result<Option<VerifiedRelease>, QueryError> {
    let is_admitted =
        |zip: &Unzipped| zip.matches(locked) && locked_layer::admits(&key.server, zip.zip, locked);
    let refused = match stored(cx, &key).await? {
        Some(verified) if is_admitted(&verified.unzipped) => return Ok(Some(verified)),
        Some(verified) => Some(verified.unzipped.zip),
        None => None,
    };
    if locked.iter().any(PackageHash::is_h1) {
        let as_locked = LockedRelease {
            key: key.clone(),
            locked: locked.to_vec(),
        };
        let found = match cx.reads_remote_cache() {
            true => cx.ask(as_locked).await?,
            false => cx.recall(as_locked).await?.flatten(),
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    locked_layer::require(cx, &key, locked).await?;
    cx.ask(ProviderRelease { key, refused }).await
}
