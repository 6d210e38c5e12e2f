//! The `provider_installation` block: where providers come from.

use std::collections::BTreeMap;

use serde::Serialize;

use super::error::{BlockFault, MethodFault};
use super::oci_template::RepositoryTemplate;
use crate::format::json::{Json, Member};
use crate::model::engine::Dialect;
use crate::model::provider::{ProviderAddress, ProviderPattern};
use crate::model::secret_url::SecretUrl;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Method {
    pub origin: Origin,
    include: Vec<ProviderPattern>,
    exclude: Vec<ProviderPattern>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Origin {
    Registry,
    /// A folder, relative to the root.
    FilesystemMirror(String),
    NetworkMirror(SecretUrl),
    OciMirror(RepositoryTemplate),
    /// A network mirror with `trust_all_hashes`.
    TrustedMirror(SecretUrl),
}

impl Method {
    pub fn covers(&self, address: &ProviderAddress) -> bool {
        let names_it = |pattern: &ProviderPattern| pattern.matches(address);
        let is_included = self.include.is_empty() || self.include.iter().any(names_it);
        is_included && !self.exclude.iter().any(names_it)
    }

    /// Those that its patterns spell out.
    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.include
            .iter()
            .chain(&self.exclude)
            .filter_map(ProviderPattern::namespace)
    }

    fn parse(kind: &str, body: &Json<'_>, dialect: &Dialect) -> Result<Self, MethodFault> {
        let patterns = |name: &'static str| -> Result<Vec<_>, MethodFault> {
            let written = body.texts(name).ok_or(MethodFault::NotAList(name))?;
            let parsed = written
                .iter()
                .map(|pattern| ProviderPattern::parse(pattern, &dialect.registry()));
            Ok(parsed.collect::<Result<_, _>>()?)
        };
        let origin = match kind {
            "direct" => Origin::Registry,
            "filesystem_mirror" => {
                let path = body.text("path").ok_or(MethodFault::NoPath)?;
                Origin::FilesystemMirror(path.to_owned())
            }
            "network_mirror" => {
                let url = body.text("url").filter(|url| is_mirror_url(url));
                let url = SecretUrl::new(url.ok_or(MethodFault::NoSecureUrl)?);
                let is_trust = |(name, value): &Member<'_>| {
                    name == "trust_all_hashes" && matches!(value, Json::Bool(true))
                };
                match body.members().into_iter().any(is_trust) {
                    true => Origin::TrustedMirror(url),
                    false => Origin::NetworkMirror(url),
                }
            }
            "oci_mirror" if dialect.has_oci => {
                let text = body
                    .text("repository_template")
                    .ok_or(MethodFault::NoTemplate)?;
                Origin::OciMirror(RepositoryTemplate::of_block(text, &patterns("include")?)?)
            }
            _ => return Err(MethodFault::Unknown),
        };
        Ok(Self {
            origin,
            include: patterns("include")?,
            exclude: patterns("exclude")?,
        })
    }
}

/// A mirror's packages are unsigned, so its connection must be secure, or never leave this machine.
pub fn is_mirror_url(text: &str) -> bool {
    url::Url::parse(text).is_ok_and(|url| {
        url.scheme() == "https" || (url.scheme() == "http" && url.host_str() == Some("127.0.0.1"))
    })
}

#[derive(Default)]
pub(super) struct Installation {
    pub methods: Vec<Method>,
    pub dev_overrides: BTreeMap<ProviderAddress, String>,
    pub faults: Vec<BlockFault>,
}

impl Installation {
    pub fn parse(block: &Json<'_>, dialect: &Dialect) -> Self {
        let mut installation = Self::default();
        for (kind, value) in block.members() {
            // JSON writes several blocks of one kind as an array.
            let bodies = match value {
                Json::Array(bodies) => &bodies[..],
                body => std::slice::from_ref(body),
            };
            for body in bodies {
                if let Err(cause) = installation.add(kind, body, dialect) {
                    let block = kind.to_string();
                    installation
                        .faults
                        .push(BlockFault::Method { block, cause });
                }
            }
        }
        installation
    }

    pub fn has_unknown_method(&self) -> bool {
        self.faults.iter().any(|fault| {
            matches!(
                fault,
                BlockFault::Method {
                    cause: MethodFault::Unknown,
                    ..
                }
            )
        })
    }

    fn add(&mut self, kind: &str, body: &Json<'_>, dialect: &Dialect) -> Result<(), MethodFault> {
        if kind != "dev_overrides" {
            self.methods.push(Method::parse(kind, body, dialect)?);
            return Ok(());
        }
        for (address, folder) in body.members() {
            let folder = folder.as_str().ok_or(MethodFault::FolderNotAString)?;
            let address = ProviderAddress::parse(address, &dialect.registry())?;
            self.dev_overrides.insert(address, folder.to_owned());
        }
        Ok(())
    }
}
