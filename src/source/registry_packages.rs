//! The `packages` member of a provider's download reply: each platform's hashes and size.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::registry::ReplyFault;
use crate::model::digest::Digest;
use crate::model::package_hash::PackageHash;
use crate::model::provider::Platform;

/// No signature covers any of it.
#[derive(Default)]
pub struct Packages {
    /// Of the wanted platform's zip. `None` if the reply lists no packages.
    pub size: Option<u64>,
    pub own_hashes: Vec<PackageHash>,
    pub all_hashes: Vec<PackageHash>,
}

#[derive(Deserialize)]
struct Listed {
    hashes: Option<Vec<String>>,
    #[serde(default)]
    package_size: u64,
}

impl Packages {
    /// Holds the member to the rest of the reply, which names `zip` as the package for `wanted`.
    pub fn parse(
        member: serde_json::Value,
        wanted: &Platform,
        zip: Digest,
    ) -> Result<Self, ReplyFault> {
        let listed: Option<BTreeMap<String, Listed>> =
            serde_json::from_value(member).map_err(|_| ReplyFault::MalformedPackages)?;
        let Some(listed) = listed.filter(|listed| !listed.is_empty()) else {
            return Ok(Self::default());
        };
        let mut packages = Self::default();
        for (platform, package) in listed {
            let platform = Platform::parse(&platform).ok_or(ReplyFault::MalformedPackages)?;
            let hashes = package
                .hashes
                .iter()
                .flatten()
                .map(|hash| PackageHash::parse(hash));
            let mut hashes: Vec<_> = hashes
                .collect::<Option<_>>()
                .ok_or(ReplyFault::HashWithoutScheme)?;
            hashes.retain(PackageHash::is_known_scheme);
            if platform == *wanted {
                packages.size = Some(package.package_size);
                packages.own_hashes.clone_from(&hashes);
            }
            packages.all_hashes.extend(hashes);
        }
        let mut of_zip = packages
            .own_hashes
            .iter()
            .filter(|hash| !hash.is_h1())
            .peekable();
        if of_zip.peek().is_none() || of_zip.any(|hash| *hash != PackageHash::of_zip(zip)) {
            return Err(ReplyFault::PackagesContradictShasum(wanted.to_string()));
        }
        Ok(packages)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_wanted_platform_must_be_listed_with_only_its_own_zip() {
        let zip = Digest::of(b"zip");
        let zh = PackageHash::of_zip(zip);
        let platform = Platform::parse("linux_amd64").unwrap();
        let parse = |member| Packages::parse(member, &platform, zip);
        for empty in [json!(null), json!({})] {
            assert_eq!(parse(empty).unwrap().size, None);
        }
        for wrong in [
            json!({ "darwin_arm64": { "hashes": [zh] } }),
            json!({ "linux_amd64": { "hashes": ["h1:a"] } }),
            json!({ "linux_amd64": { "hashes": [zh, "zh:0"] } }),
            json!({ "linux_amd64": { "hashes": [zh, "bare"] } }),
            json!({ "linux_amd64": { "hashes": [zh] }, "linux": {} }),
        ] {
            assert!(parse(wrong.clone()).is_err(), "{wrong}");
        }
    }
}
