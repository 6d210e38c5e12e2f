//! The provider registry protocol, and the chain from a registry's keys to a package's checksum.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::checksums::ChecksumFile;
use super::http::{Http, HttpUrl, Reply, Request, parse_url};
use super::registry::{Registry, RegistryError, ReplyFault};
use super::registry_packages::Packages;
use super::signature::{self, ListedKey, Signer};
use crate::model::digest::Digest;
use crate::model::package_hash::PackageHash;
use crate::model::provider::{Platform, ProviderAddress};
use crate::model::provider_version::ProviderVersion;

/// One platform's package of one version.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Target {
    pub address: ProviderAddress,
    pub version: ProviderVersion,
    pub platform: Platform,
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.address.short(), self.version)?;
        if self.platform == Platform::current() {
            Ok(())
        } else {
            write!(f, " for {}", self.platform)
        }
    }
}

#[derive(Default)]
pub struct Listing {
    pub versions: Vec<ProviderVersion>,
    pub warnings: Vec<String>,
}

/// What a registry says of a package. None of it has been verified.
pub struct Offer {
    pub zip: Digest,
    pub download_url: HttpUrl,
    filename: String,
    checksums_url: HttpUrl,
    signature_url: HttpUrl,
    keys: Vec<ListedKey>,
    /// Empty unless the engine reads them.
    pub packages: Packages,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct SigningRules {
    pub accepts_unsigned: bool,
    pub refuses_expired_keys: bool,
    /// The unsigned hashes that a source gives for other platforms enter the lock file.
    pub records_all_platforms: bool,
    /// It is left out where it is false, so that releases keep the keys that they were stored under.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub checks_packages: bool,
}

/// `None` if the registry does not know the provider.
pub fn versions(
    http: &Http,
    registry: &Registry,
    address: &ProviderAddress,
) -> Result<Option<Listing>, RegistryError> {
    #[derive(Deserialize)]
    struct Body {
        versions: Option<Vec<Listed>>,
        warnings: Option<Vec<String>>,
    }
    #[derive(Deserialize)]
    struct Listed {
        #[serde(default)]
        version: String,
    }
    let Some(reply) = request(http, registry, address, "versions")? else {
        return Ok(None);
    };
    let body: Body = reply.json()?;
    let versions = body
        .versions
        .iter()
        .flatten()
        .filter_map(|listed| ProviderVersion::parse(&listed.version))
        .collect();
    Ok(Some(Listing {
        versions,
        warnings: body.warnings.unwrap_or_default(),
    }))
}

/// `None` if there is no package for the platform.
pub fn offer(
    http: &Http,
    registry: &Registry,
    target: &Target,
    rules: SigningRules,
) -> Result<Option<Offer>, RegistryError> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Body {
        protocols: Option<Vec<String>>,
        os: String,
        arch: String,
        filename: String,
        shasum: String,
        download_url: String,
        shasums_url: String,
        shasums_signature_url: String,
        signing_keys: Option<Keys>,
        packages: serde_json::Value,
    }
    #[derive(Deserialize)]
    struct Keys {
        gpg_public_keys: Option<Vec<ListedKey>>,
    }
    let Target {
        address,
        version,
        platform,
    } = target;
    let endpoint = format!("{version}/download/{}/{}", platform.os, platform.arch);
    let Some(reply) = request(http, registry, address, &endpoint)? else {
        return Ok(None);
    };
    let body: Body = reply.json()?;
    let protocols = body.protocols.unwrap_or_default();
    let is_spoken = |protocol: &String| matches!(protocol.split('.').next(), Some("5" | "6"));
    if !protocols.is_empty() && !protocols.iter().any(is_spoken) {
        return Err(RegistryError::IncompatibleProtocols {
            target: target.to_string(),
            protocols,
        });
    }
    if body.os != platform.os || body.arch != platform.arch {
        let fault = ReplyFault::WrongPlatform {
            described: format!("{}_{}", body.os, body.arch),
            wanted: platform.to_string(),
        };
        return Err(fault.in_reply(&reply));
    }
    let resolve = |url: &str| parse_url(url, Some(&reply.url));
    let zip =
        Digest::from_hex(&body.shasum).ok_or_else(|| ReplyFault::InvalidShasum.in_reply(&reply))?;
    let packages = match rules.checks_packages {
        true => {
            Packages::parse(body.packages, platform, zip).map_err(|fault| fault.in_reply(&reply))?
        }
        false => Packages::default(),
    };
    Ok(Some(Offer {
        zip,
        download_url: resolve(&body.download_url)?,
        filename: body.filename,
        checksums_url: resolve(&body.shasums_url)?,
        signature_url: resolve(&body.shasums_signature_url)?,
        keys: body
            .signing_keys
            .and_then(|keys| keys.gpg_public_keys)
            .unwrap_or_default(),
        packages,
    }))
}

impl Offer {
    /// `found` is the length of the zip that arrived.
    pub fn check_size(&self, found: u64) -> Result<(), RegistryError> {
        match self.packages.size {
            Some(listed) if listed != found => Err(RegistryError::WrongSize { found, listed }),
            _ => Ok(()),
        }
    }

    /// Proves that a listed key vouches for `self.zip`. Gives the signer and the hashes that a lock file gains.
    pub fn authenticate(
        &self,
        http: &Http,
        rules: SigningRules,
    ) -> Result<(Signer, BTreeSet<PackageHash>), RegistryError> {
        let fetch = |url: &HttpUrl| {
            http.fetch(&Request::new(url.clone()))?
                .successful()
                .map(|reply| reply.body)
        };
        let text = fetch(&self.checksums_url)?;
        let file = ChecksumFile::parse(&text);
        if file.digest_of(&self.filename).and_then(Digest::from_hex) != Some(self.zip) {
            return Err(RegistryError::NotInChecksumFile {
                filename: self.filename.clone(),
                given: self.zip.to_string(),
                listed: file.digest_of(&self.filename).map(str::to_owned),
            });
        }
        let signer = if self.keys.is_empty() && rules.accepts_unsigned {
            Signer::Nobody
        } else {
            let signature = fetch(&self.signature_url)?;
            signature::verify(&text, &signature, &self.keys, rules.refuses_expired_keys)?
        };
        let zips = file.all_sha256().unwrap_or_else(|| vec![self.zip]);
        let mut hashes: BTreeSet<_> = zips.into_iter().map(PackageHash::of_zip).collect();
        if rules.records_all_platforms {
            hashes.extend(self.packages.all_hashes.iter().cloned());
        }
        Ok((signer, hashes))
    }
}

fn request(
    http: &Http,
    registry: &Registry,
    address: &ProviderAddress,
    endpoint: &str,
) -> Result<Option<Reply>, RegistryError> {
    // As a relative reference, so a base without a closing slash loses its last segment, as with the engines.
    let path = format!("{}/{}/{endpoint}", address.namespace, address.name);
    let base = registry.service("providers.v1")?;
    registry.request(http, parse_url(&path, Some(&base))?)
}
