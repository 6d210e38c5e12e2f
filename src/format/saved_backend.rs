//! `.terraform/terraform.tfstate`: no state, but the settings of the backend that a root was initialised with.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::engine::Dialect;

pub const NAME: &str = "terraform.tfstate";
const VERSION: u64 = 3;

/// `config` holds secrets in clear, so this type has no `Debug`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SavedBackend {
    #[serde(rename = "type", default)]
    pub kind: String,
    #[serde(default)]
    pub config: serde_json::Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct File {
    version: u64,
    backend: Option<SavedBackend>,
    /// Where Terraform 0.8 kept such settings, beside a copy of the state.
    #[serde(skip_serializing)]
    remote: Option<IgnoredAny>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SavedBackendError {
    #[error("It is damaged at line {line}.")]
    Damaged { line: usize },
    #[error("It has format version {0}, and {VERSION} is the only one known.")]
    UnknownFormat(u64),
    #[error("It has the remote state settings of Terraform 0.8 or earlier.")]
    LegacyRemote,
}

impl Diagnose for SavedBackendError {
    fn diagnostic(&self) -> Diagnostic {
        let hint = match self {
            Self::LegacyRemote => "upgrade this root with Terraform 0.9 first",
            _ => "delete that file, which holds no state, and run again",
        };
        Diagnostic::error("Invalid saved backend", self).hint(hint)
    }
}

impl SavedBackend {
    /// `None` if the file names no backend.
    pub fn parse(source: &[u8], dialect: &Dialect) -> Result<Option<Self>, SavedBackendError> {
        if source.is_empty() {
            return Ok(None);
        }
        // serde's own message may quote a value.
        let file: File = serde_json::from_slice(source)
            .map_err(|error| SavedBackendError::Damaged { line: error.line() })?;
        if file.version != VERSION {
            return Err(SavedBackendError::UnknownFormat(file.version));
        }
        if dialect.refuses_legacy_remote && file.backend.is_none() && file.remote.is_some() {
            return Err(SavedBackendError::LegacyRemote);
        }
        Ok(file.backend.filter(|backend| !backend.kind.is_empty()))
    }

    pub fn render(&self) -> String {
        let file = File {
            version: VERSION,
            backend: Some(self.clone()),
            remote: None,
        };
        format!("{:#}\n", serde_json::json!(file))
    }
}
