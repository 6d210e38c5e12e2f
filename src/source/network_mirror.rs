//! The provider network mirror protocol.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use url::Url;

use super::http::{Http, Reply, parse_url};
use super::provider_registry::{Listing, Target};
use super::registry::request_with_token;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::host::Host;
use crate::model::package_hash::PackageHash;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;

pub struct NetworkMirror<'a> {
    pub http: &'a Http,
    pub base: &'a str,
    pub token: Option<&'a str>,
}

pub struct MirroredZip {
    pub url: Url,
    /// If any is of a known scheme, one must match.
    pub hashes: Vec<PackageHash>,
}

pub fn host_of(base: &str) -> Result<Host> {
    let url = parse_url(base, None)?;
    let host = Host::parse_any_form(&url[url::Position::BeforeHost..url::Position::AfterPort]);
    host.map_err(|reason| {
        Diagnostic::error("Invalid URL", format!("In the mirror's URL, {reason}."))
            .hint("correct the network_mirror block")
    })
}

impl NetworkMirror<'_> {
    /// `None` if the mirror does not have the provider.
    pub fn versions(&self, address: &ProviderAddress) -> Result<Option<Listing>> {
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
    pub fn zip(&self, target: &Target) -> Result<Option<MirroredZip>> {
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
            .ok_or_else(|| {
                Diagnostic::error(
                    "Provider not in mirror",
                    format!("The mirror {} does not have {target}.", self.base),
                )
                .hint("add it to the mirror, or exclude the provider in the network_mirror block")
            })?;
        let Some(archive) = reply
            .typed_json::<Release>()?
            .archives
            .unwrap_or_default()
            .remove(&target.platform.to_string())
        else {
            return Ok(None);
        };
        let hashes = archive
            .hashes
            .iter()
            .flatten()
            .map(|hash| PackageHash::parse(hash))
            .collect::<Option<_>>();
        Ok(Some(MirroredZip {
            url: parse_url(&archive.url, Some(&reply.url))?,
            hashes: hashes.ok_or_else(|| reply.invalid("a hash has no scheme"))?,
        }))
    }

    fn request(&self, address: &ProviderAddress, document: &str) -> Result<Option<Reply>> {
        let path = format!(
            "./{}/{}/{}/{document}.json",
            address.host.ascii(),
            address.namespace,
            address.name
        );
        request_with_token(
            self.http,
            parse_url(&path, Some(&parse_url(self.base, None)?))?,
            &host_of(self.base)?,
            self.token,
        )
    }
}
