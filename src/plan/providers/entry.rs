//! Decides a provider's lock entry.

use std::collections::BTreeSet;

use crate::format::lock_file::LockEntry;
use crate::model::engine::Dialect;
use crate::model::package_hash::PackageHash;
use crate::model::provider_version::ProviderConstraints;

/// For a provider that is installed already.
pub(super) fn kept(
    earlier: &LockEntry,
    constraints: &ProviderConstraints,
    dialect: &Dialect,
) -> LockEntry {
    let constraints = if dialect.renews_kept_constraints {
        constraints
    } else {
        &earlier.constraints
    };
    LockEntry {
        version: earlier.version.clone(),
        constraints: constraints.clone(),
        hashes: sorted(&earlier.hashes),
    }
}

/// The hashes of an entry whose package has the hash `h1`, and whose source has `vouched` for others.
pub(super) fn hashes_after_install(
    locked: &[PackageHash],
    h1: &PackageHash,
    vouched: &BTreeSet<PackageHash>,
) -> Vec<PackageHash> {
    let known = locked.iter().filter(|hash| hash.is_known_scheme());
    sorted(known.chain(vouched).chain([h1]))
}

pub(super) fn sorted<'a>(hashes: impl IntoIterator<Item = &'a PackageHash>) -> Vec<PackageHash> {
    let distinct: BTreeSet<_> = hashes.into_iter().collect();
    distinct.into_iter().cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::engine::Flavor;
    use crate::model::provider_version::ProviderVersion;

    fn hashes(texts: &[&str]) -> Vec<PackageHash> {
        texts
            .iter()
            .map(|text| PackageHash::parse(text).unwrap())
            .collect()
    }

    #[test]
    fn an_install_keeps_other_platforms_and_drops_unknown_schemes() {
        let locked = hashes(&["zh:b", "h1:other", "future:x"]);
        let vouched = hashes(&["zh:a", "zh:b"]).into_iter().collect();
        let after = hashes_after_install(&locked, &hashes(&["h1:own"])[0], &vouched);
        assert_eq!(after, hashes(&["h1:other", "h1:own", "zh:a", "zh:b"]));
    }

    #[test]
    fn only_opentofu_renews_the_constraints_of_a_kept_provider() {
        let old = ProviderConstraints::parse(">= 1.0.0").unwrap();
        let new = ProviderConstraints::parse("~> 1.0").unwrap();
        let version = ProviderVersion::parse("1.0.0").unwrap();
        let earlier = LockEntry {
            version,
            constraints: old.clone(),
            hashes: hashes(&["zh:a", "h1:a", "zh:a"]),
        };
        assert_eq!(
            kept(&earlier, &new, Flavor::OpenTofu.dialect()).constraints,
            new
        );
        let by_terraform = kept(&earlier, &new, Flavor::Terraform.dialect());
        assert_eq!(by_terraform.constraints, old);
        assert_eq!(by_terraform.hashes, hashes(&["h1:a", "zh:a"]));
    }
}
