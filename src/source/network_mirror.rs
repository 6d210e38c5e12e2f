//! The provider network mirror protocol.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::http::{Http, HttpUrl, Reply, parse_url};
use super::provider_registry::{Listing, Target};
use super::registry::{RegistryError, ReplyFault, request_with_token};
use crate::model::host::Host;
use crate::model::package_hash::PackageHash;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::model::secret_url::SecretUrl;

pub struct NetworkMirror<'a> {
    pub http: &'a Http,
    pub base: &'a str,
    pub token: Option<&'a str>,
}

pub struct MirroredZip {
    pub url: HttpUrl,
    /// If any is of a known scheme, one must match.
    pub hashes: Vec<PackageHash>,
    pub of_other_platforms: Vec<PackageHash>,
}

pub fn host_of(base: &str) -> Result<Host, RegistryError> {
    let url = parse_url(base, None)?;
    let host = &url[url::Position::BeforeHost..url::Position::AfterPort];
    Host::parse_any_form(host).map_err(|_| RegistryError::InvalidMirrorHost {
        host: host.to_owned(),
    })
}

impl NetworkMirror<'_> {
    /// `None` if the mirror does not have the provider.
    pub fn versions(&self, address: &ProviderAddress) -> Result<Option<Listing>, RegistryError> {
        #[derive(Deserialize)]
        struct Index {
            versions: Option<BTreeMap<String, IgnoredAny>>,
        }
        let Some(reply) = self.request(address, "index")? else {
            return Ok(None);
        };
        let listed = reply.typed_json::<Index>()?.versions.unwrap_or_default();
        Ok(Some(Listing {
            versions: listed
                .keys()
                .filter_map(|version| ProviderVersion::parse(version))
                .collect(),
            warnings: Vec::new(),
        }))
    }

    /// `None` if the mirror has the version, but not for the platform.
    pub fn zip(&self, target: &Target) -> Result<Option<MirroredZip>, RegistryError> {
        #[derive(Deserialize)]
        struct Release {
            archives: Option<BTreeMap<String, Archive>>,
        }
        #[derive(Deserialize)]
        struct Archive {
            url: String,
            hashes: Option<Vec<String>>,
        }
        // The engines stop here too, even if a later method has the package.
        let reply = self
            .request(&target.address, &target.version.to_string())?
            .ok_or_else(|| RegistryError::NotInMirror {
                mirror: SecretUrl::new(self.base),
                target: target.to_string(),
            })?;
        let mut archives = reply.typed_json::<Release>()?.archives.unwrap_or_default();
        let Some(archive) = archives.remove(&target.platform.to_string()) else {
            return Ok(None);
        };
        let hashes = archive
            .hashes
            .iter()
            .flatten()
            .map(|hash| PackageHash::parse(hash))
            .collect::<Option<_>>();
        let others = archives
            .into_values()
            .flat_map(|other| other.hashes)
            .flatten();
        Ok(Some(MirroredZip {
            of_other_platforms: others
                .filter_map(|hash| PackageHash::parse(&hash))
                .collect(),
            url: parse_url(&archive.url, Some(&reply.url))?,
            hashes: hashes.ok_or_else(|| ReplyFault::HashWithoutScheme.in_reply(&reply))?,
        }))
    }

    fn request(
        &self,
        address: &ProviderAddress,
        document: &str,
    ) -> Result<Option<Reply>, RegistryError> {
        let path = format!(
            "./{}/{}/{}/{document}.json",
            address.host.ascii(),
            address.namespace,
            address.name
        );
        let base = parse_url(self.base, None)?;
        let url = parse_url(&path, Some(&base))?;
        request_with_token(self.http, url, &host_of(self.base)?, self.token)
    }
}
