//! The little that init reads from a state: whether it holds anything, and which providers it names.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::model::host::Host;
use crate::model::provider::ProviderAddress;

#[derive(Default)]
pub struct StateSummary {
    pub has_content: bool,
    /// OpenTofu's encryption hides the providers.
    pub is_encrypted: bool,
    pub providers: BTreeSet<ProviderAddress>,
}

#[derive(Deserialize)]
struct File {
    version: Option<u64>,
    resources: Option<Vec<Resource>>,
    outputs: Option<BTreeMap<String, IgnoredAny>>,
    encrypted_data: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Resource {
    provider: String,
}

impl StateSummary {
    pub fn parse(source: &[u8], default_host: &Host) -> Result<Self, String> {
        if source.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        let file: File = serde_json::from_slice(source)
            .map_err(|error| format!("It is damaged at line {}.", error.line()))?;
        let is_encrypted = file.encrypted_data.is_some();
        if !is_encrypted && file.version.is_none_or(|version| version > 4) {
            return Err("Its format version is missing or unknown.".to_owned());
        }
        let resources = file.resources.unwrap_or_default();
        let written: BTreeSet<&str> = resources
            .iter()
            .map(|resource| resource.provider.as_str())
            .collect();
        let provider = |written: &str| {
            let address = written
                .rsplit_once("provider[\"")
                .and_then(|(_, rest)| rest.split_once('"'));
            let (address, _) = address.ok_or_else(|| {
                format!("It names the provider {written:?} as Terraform 0.12 did.")
            })?;
            ProviderAddress::parse(address, default_host)
                .map_err(|reason| format!("It names an invalid provider: {reason}."))
        };
        let has_content = is_encrypted
            || !resources.is_empty()
            || file.outputs.is_some_and(|outputs| !outputs.is_empty());
        Ok(Self {
            has_content,
            is_encrypted,
            providers: written
                .into_iter()
                .map(provider)
                .collect::<Result<_, _>>()?,
        })
    }
}
