//! OpenTofu holds an OCI mirror's layer to the lock entry before it downloads, so only a `zh:` can admit it.

use super::mismatch::{Mismatch, Reason};
use crate::model::digest::Digest;
use crate::model::package_hash::PackageHash;
use crate::model::provider::Platform;
use crate::query::providers::{FindLayer, ReleaseKey, Server};
use crate::query::{Context, QueryError};
use crate::source::provider_registry::Target;

/// Always true for other kinds of server.
pub(super) fn admits(server: &Server, zip: Digest, locked: &[PackageHash]) -> bool {
    !matches!(server, Server::Oci(_))
        || !locked.iter().any(PackageHash::is_known_scheme)
        || locked.contains(&PackageHash::of_zip(zip))
}

pub(super) async fn require(
    cx: &Context,
    key: &ReleaseKey,
    locked: &[PackageHash],
) -> Result<(), QueryError> {
    match zip_of(cx, key, key.target.platform.clone()).await? {
        Some(zip) if !admits(&key.server, zip, locked) => Err(QueryError::LayerNotLocked(zip)),
        _ => Ok(()),
    }
}

/// Why the entry does not admit `zip`. A `zh:` does not say its platform, so the mirror is asked for those of `others`.
pub(super) async fn mismatch(
    cx: &Context,
    key: &ReleaseKey,
    zip: Digest,
    locked: &[PackageHash],
    others: impl IntoIterator<Item = Platform>,
) -> Mismatch {
    let is_zh = |hash: &&PackageHash| hash.is_known_scheme() && !hash.is_h1();
    let mut unexplained: Vec<_> = locked.iter().filter(is_zh).collect();
    let has_zh = !unexplained.is_empty();
    for platform in others {
        if !unexplained.is_empty()
            && let Ok(Some(other)) = zip_of(cx, key, platform).await
        {
            unexplained.retain(|hash| **hash != PackageHash::of_zip(other));
        }
    }
    let reason = match (has_zh, unexplained.is_empty()) {
        (false, _) => Reason::NoZipHash,
        (true, true) => Reason::PlatformNotLocked(key.target.platform.clone()),
        (true, false) => Reason::Unexplained,
    };
    Mismatch {
        found: vec![PackageHash::of_zip(zip)],
        locked: locked.to_vec(),
        reason,
    }
}

async fn zip_of(
    cx: &Context,
    key: &ReleaseKey,
    platform: Platform,
) -> Result<Option<Digest>, QueryError> {
    let Server::Oci(mirror) = &key.server else {
        return Ok(None);
    };
    let layer = cx.ask(FindLayer {
        mirror: mirror.clone(),
        target: Target {
            platform,
            ..key.target.clone()
        },
    });
    Ok(layer.await?.map(|layer| layer.zip))
}
