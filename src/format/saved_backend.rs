//! `.terraform/terraform.tfstate`: no state, but the settings of the backend that a root was initialised with.

use serde::{Deserialize, Serialize};

use crate::model::diagnostic::{Diagnose, Diagnostic};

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
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SavedBackendError {
    #[error("It is damaged at line {line}.")]
    Damaged { line: usize },
    #[error("It has format version {0}, and {VERSION} is the only one known.")]
    UnknownFormat(u64),
}

impl Diagnose for SavedBackendError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("Invalid saved backend", self)
            .hint("delete that file, which holds no state, and run again")
    }
}

impl SavedBackend {
    /// `None` if the file names no backend.
    pub fn parse(source: &[u8]) -> Result<Option<Self>, SavedBackendError> {
        if source.is_empty() {
            return Ok(None);
        }
        // serde's own message may quote a value.
        let file: File = serde_json::from_slice(source)
            .map_err(|error| SavedBackendError::Damaged { line: error.line() })?;
        if file.version != VERSION {
            return Err(SavedBackendError::UnknownFormat(file.version));
        }
        Ok(file.backend.filter(|backend| !backend.kind.is_empty()))
    }

    pub fn render(&self) -> String {
        let file = File {
            version: VERSION,
            backend: Some(self.clone()),
        };
        format!("{:#}\n", serde_json::json!(file))
    }
}
