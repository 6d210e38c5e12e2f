//! Finds the platforms whose `h1:` a lock entry lacks. Only a platform's package tells its hash, and the cache keeps that.

use futures_util::future::join_all;

use super::finding::Finding;
use crate::format::lock_file::LockEntry;
use crate::model::package_hash::PackageHash;
use crate::model::provider::{Platform, ProviderAddress};
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::providers::offered;
use crate::source::provider_registry::Target;

pub(super) async fn missing(
    inputs: &Inputs,
    address: &ProviderAddress,
    entry: &LockEntry,
    platforms: &[Platform],
) -> Result<Option<Finding>, Problems> {
    let mut packages = Vec::new();
    for platform in platforms {
        let target = Target {
            address: address.clone(),
            version: entry.version.clone(),
            platform: platform.clone(),
        };
        packages.push(async move {
            match offered::h1(inputs, &target).await {
                Ok(h1) => Ok(Some(h1)),
                Err(_) if inputs.options().is_offline => Ok(None),
                Err(problems) => Err(problems.about(&target)),
            }
        });
    }
    let hashes = Problems::gather(join_all(packages).await)?;
    let lacking = lacking(&entry.hashes, platforms, &hashes);
    Ok(lacking.map(|platforms| Finding::PlatformMissing {
        address: address.clone(),
        version: entry.version.clone(),
        platforms,
    }))
}

/// `hashes` are those of `platforms`, where they can be had. The others lack theirs for certain only if the entry has
/// too few to go round.
fn lacking(
    locked: &[PackageHash],
    platforms: &[Platform],
    hashes: &[Option<PackageHash>],
) -> Option<String> {
    let mut named = Vec::new();
    let mut unknown = Vec::new();
    for (platform, hash) in platforms.iter().zip(hashes) {
        match hash {
            Some(hash) if locked.contains(hash) => {}
            Some(_) => named.push(platform.to_string()),
            None => unknown.push(platform.to_string()),
        }
    }
    let is_spare = |hash: &&PackageHash| !hashes.iter().flatten().any(|known| known == *hash);
    let spare = locked.iter().filter(|hash| hash.is_h1()).filter(is_spare);
    match spare.count() {
        0 => named.extend(unknown),
        spare if spare < unknown.len() => {
            named.push(format!("at least one of {}", unknown.join(" and ")));
        }
        _ => {}
    }
    (!named.is_empty()).then(|| named.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lacking_of(locked: &[&str], hashes: [Option<&str>; 3]) -> Option<String> {
        let hash = |text| PackageHash::parse(text).unwrap();
        let locked: Vec<_> = locked.iter().copied().map(hash).collect();
        let platforms = ["a_1", "b_1", "c_1"].map(|text| Platform::parse(text).unwrap());
        lacking(&locked, &platforms, &hashes.map(|text| text.map(hash)))
    }

    #[test]
    fn another_platforms_hash_does_not_stand_in_for_a_known_one() {
        let hashes = [Some("h1:a"), Some("h1:b"), Some("h1:c")];
        assert_eq!(
            lacking_of(&["h1:a", "h1:x", "h1:c"], hashes).unwrap(),
            "b_1"
        );
    }

    #[test]
    fn unknown_hashes_are_counted() {
        let hashes = [Some("h1:a"), None, None];
        assert_eq!(lacking_of(&["h1:a", "zh:x"], hashes).unwrap(), "b_1, c_1");
        assert_eq!(
            lacking_of(&["h1:a", "h1:x"], hashes).unwrap(),
            "at least one of b_1 and c_1"
        );
        assert_eq!(lacking_of(&["h1:a", "h1:x", "h1:y"], hashes), None);
    }
}
