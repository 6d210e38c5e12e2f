//! When a provider is taken from what `cache import` has brought.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::release;
use crate::model::package_hash::PackageHash;
use crate::model::provider::{Platform, ProviderAddress};
use crate::model::provider_version::{ProviderConstraints, ProviderVersion};
use crate::plan::inputs::Inputs;
use crate::query::imported::{self, ImportedProvider};
use crate::query::providers::ReleaseKey;
use crate::query::{Context, QueryError};
use crate::source::provider_registry::Target;
use crate::store::package::Package;

pub(super) struct Imported {
    pub package: Arc<Package>,
    /// Of the package's own files. The other hashes are the archive's word.
    pub h1: PackageHash,
    pub zip_hashes: Vec<PackageHash>,
    pub vouched: BTreeSet<PackageHash>,
}

impl Imported {
    /// Whether the lock entry names these very files, and would gain nothing by the archive's word.
    fn is_proved_by(&self, locked: &[PackageHash]) -> bool {
        locked.contains(&self.h1) && self.vouched.iter().all(|hash| locked.contains(hash))
    }

    /// One match is enough, and a list without any known scheme admits everything.
    fn matches(&self, locked: &[PackageHash]) -> bool {
        let mut own = self.zip_hashes.iter().chain([&self.h1]);
        !locked.iter().any(PackageHash::is_known_scheme) || own.any(|hash| locked.contains(hash))
    }
}

/// The package to take without asking the server of `key`. What this machine has verified itself goes first.
pub(super) async fn in_place_of(
    inputs: &Inputs,
    key: &ReleaseKey,
    target: &Target,
    locked: &[PackageHash],
) -> Result<Option<Imported>, QueryError> {
    let counts = |imported: &Imported| {
        imported.is_proved_by(locked) || (inputs.options().is_offline && imported.matches(locked))
    };
    let Some(imported) = package(&inputs.cx, target).await?.filter(counts) else {
        return Ok(None);
    };
    let stored = release::stored(&inputs.cx, key).await?;
    let is_stored = stored.is_some_and(|verified| verified.unzipped.matches(locked));
    Ok((!is_stored).then_some(imported))
}

/// Whether a download of this locked package would be needless.
pub(super) async fn has_as_locked(cx: &Context, target: &Target, locked: &[PackageHash]) -> bool {
    let imported = package(cx, target).await.ok().flatten();
    imported.is_some_and(|imported| imported.is_proved_by(locked))
}

async fn package(cx: &Context, target: &Target) -> Result<Option<Imported>, QueryError> {
    let key = ImportedProvider::Version {
        address: target.address.to_string(),
        version: target.version.to_string(),
        platform: target.platform.to_string(),
    };
    let Some((record, package)) = imported::find(cx, key).await? else {
        return Ok(None);
    };
    let h1 = package.h1();
    Ok(Some(Imported {
        package: package.clone(),
        h1,
        zip_hashes: record.zip_hashes,
        vouched: record.vouched,
    }))
}

/// What the exporting machine chose. It may be outdated, so it counts only where no source may be asked.
pub(super) async fn chosen_version(
    inputs: &Inputs,
    address: &ProviderAddress,
    constraints: &ProviderConstraints,
) -> Option<ProviderVersion> {
    if !inputs.options().is_offline {
        return None;
    }
    let key = ImportedProvider::Chosen {
        address: address.to_string(),
        constraints: constraints.to_string(),
        platform: Platform::current().to_string(),
    };
    let (record, _) = imported::find(&inputs.cx, key).await.ok()??;
    ProviderVersion::parse(&record.version).filter(|version| constraints.admits(version))
}
