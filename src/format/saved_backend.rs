//! `.terraform/terraform.tfstate`: no state, but the settings of the backend that a root was initialised with.

use serde::{Deserialize, Serialize};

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

impl SavedBackend {
    /// `None` if the file names no backend.
    pub fn parse(source: &[u8]) -> Result<Option<Self>, String> {
        if source.is_empty() {
            return Ok(None);
        }
        // serde's own message may quote a value.
        let file: File = serde_json::from_slice(source)
            .map_err(|error| format!("It is damaged at line {}.", error.line()))?;
        if file.version != VERSION {
            return Err(format!(
                "It has format version {}, and {VERSION} is the only one known.",
                file.version
            ));
        }
        Ok(file.backend.filter(|backend| !backend.kind.is_empty()))
    }

    pub fn render(&self) -> String {
        format!(
            "{:#}\n",
            serde_json::json!(File {
                version: VERSION,
                backend: Some(self.clone())
            })
        )
    }
}
