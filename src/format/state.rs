//! The little that init reads from a state: whether it holds anything, and which providers it names.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::host::Host;
use crate::model::provider::{AddressError, ProviderAddress};

#[derive(Clone, Debug, Default)]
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

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StateError {
    #[error("It is damaged at line {line}.")]
    Damaged { line: usize },
    #[error("Its format version is missing or unknown.")]
    UnknownFormat,
    #[error("It has format version {0}, which only the engine can read.")]
    OldFormat(u64),
    #[error("It names the provider {0:?} as Terraform 0.12 did.")]
    LegacyProvider(String),
    #[error("It names an invalid provider: {0}.")]
    InvalidProvider(#[from] AddressError),
}

impl Diagnose for StateError {
    fn diagnostic(&self) -> Diagnostic {
        let hint = match self {
            Self::LegacyProvider(_) => {
                "repair it with the engine: `state replace-provider registry.terraform.io/-/NAME NAMESPACE/NAME`"
            }
            _ => "restore the state from its backup, or upgrade it with the engine",
        };
        Diagnostic::error("Unreadable state", self).hint(hint)
    }
}

impl StateSummary {
    pub fn parse(source: &[u8], default_host: &Host) -> Result<Self, StateError> {
        if source.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        // serde's own message may quote a value.
        let file: File = serde_json::from_slice(source)
            .map_err(|error| StateError::Damaged { line: error.line() })?;
        let is_encrypted = file.encrypted_data.is_some();
        match file.version {
            _ if is_encrypted => {}
            Some(4) => {}
            Some(old @ 1..=3) => return Err(StateError::OldFormat(old)),
            _ => return Err(StateError::UnknownFormat),
        }
        let resources = file.resources.unwrap_or_default();
        let has_outputs = file.outputs.is_some_and(|outputs| !outputs.is_empty());
        let written: BTreeSet<&str> = resources
            .iter()
            .map(|resource| resource.provider.as_str())
            .collect();
        let providers = written
            .into_iter()
            .map(|written| provider(written, default_host));
        Ok(Self {
            has_content: is_encrypted || has_outputs || !resources.is_empty(),
            is_encrypted,
            providers: providers.collect::<Result<_, _>>()?,
        })
    }
}

fn provider(written: &str, default_host: &Host) -> Result<ProviderAddress, StateError> {
    let legacy = || StateError::LegacyProvider(written.to_owned());
    // The engines upgrade the old name of their built-in provider by themselves.
    let old_name = written
        .rsplit_once("provider.")
        .and_then(|(_, rest)| rest.split('.').next());
    if old_name == Some("terraform") && !written.contains("provider[") {
        return Ok(ProviderAddress::implied("terraform", default_host)?);
    }
    let (_, rest) = written.rsplit_once("provider[\"").ok_or_else(legacy)?;
    let (address, _) = rest.split_once('"').ok_or_else(legacy)?;
    if address.contains("/-/") {
        return Err(legacy());
    }
    Ok(ProviderAddress::parse(address, default_host)?)
}
