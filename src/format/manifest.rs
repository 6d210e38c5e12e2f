//! `modules.json`, byte for byte as the engines write it.

use std::collections::BTreeMap;

use super::json::{self, Json};
use super::syntax_error::SyntaxError;
use crate::model::file_name;
use crate::model::host::Host;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleVersion;
use crate::model::secret_url::SecretUrl;

/// Records by key. The root's key is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manifest(pub BTreeMap<String, ModuleRecord>);

#[derive(Clone, Debug, PartialEq)]
pub struct ModuleRecord {
    /// In normal form.
    pub source: SecretUrl,
    pub version: Option<ModuleVersion>,
    pub dir: String,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ManifestError {
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("It holds no list of modules.")]
    NoList,
    #[error("The version of {0:?} is invalid.")]
    InvalidVersion(String),
    #[error("It has two records for {0:?}.")]
    Duplicate(String),
}

impl Manifest {
    pub fn parse(source: &[u8], default_host: &Host) -> Result<Self, ManifestError> {
        let mut records = BTreeMap::new();
        if source.is_empty() {
            return Ok(Self(records));
        }
        let top = json::parse(source)?;
        let items = match (&top, top.get("Modules")) {
            (Json::Object(_), Some(Json::Array(items))) => &items[..],
            (Json::Object(_) | Json::Null, None | Some(Json::Null)) => &[],
            _ => return Err(ManifestError::NoList),
        };
        for item in items {
            let field = |name| item.get(name).and_then(Json::as_str).unwrap_or_default();
            let (key, source) = (field("Key"), field("Source"));
            let version = match field("Version") {
                "" => None,
                text => Some(
                    ModuleVersion::parse(text)
                        .ok_or_else(|| ManifestError::InvalidVersion(key.to_owned()))?,
                ),
            };
            let source = ModuleSource::parse(source, default_host)
                .map_or_else(|_| SecretUrl::new(source), |parsed| parsed.normal_form());
            if records
                .insert(
                    key.to_owned(),
                    ModuleRecord {
                        source,
                        version,
                        dir: field("Dir").to_owned(),
                    },
                )
                .is_some()
            {
                return Err(ManifestError::Duplicate(key.to_owned()));
            }
        }
        Ok(Self(records))
    }

    pub fn render(&self) -> String {
        let record = |(
            key,
            ModuleRecord {
                source,
                version,
                dir,
            },
        ): (&String, &ModuleRecord)| {
            let version = version
                .as_ref()
                .map(|version| format!(",\"Version\":\"{version}\""))
                .unwrap_or_default();
            format!(
                "{{\"Key\":{},\"Source\":{}{version},\"Dir\":{}}}",
                go_string(key),
                go_string(source.expose()),
                go_string(dir)
            )
        };
        format!(
            "{{\"Modules\":[{}]}}",
            self.0.iter().map(record).collect::<Vec<_>>().join(",")
        )
    }
}

/// A JSON string with Go's extra escapes.
pub fn go_string(text: &str) -> String {
    let bytes = file_name::to_bytes(text);
    let quoted = serde_json::Value::from(String::from_utf8_lossy(&bytes)).to_string();
    ['&', '<', '>', '\u{2028}', '\u{2029}']
        .into_iter()
        .fold(quoted, |quoted, special| match quoted.contains(special) {
            true => quoted.replace(special, &format!("\\u{:04x}", u32::from(special))),
            false => quoted,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reading_normalises_and_writing_sorts() {
        let source = br#"{"modules":[{"key":"a.k","Source":"github.com/o/r?ref=v&depth=1","Dir":"k","More":1},
            {"Key":"a-b","Source":"x/y/z","Version":"v1.1","Dir":"d"},{"Key":"a","Source":"./a/","Dir":"a"}]}"#;
        let manifest = Manifest::parse(source, &Host::known("r.test")).unwrap();
        let sibling = r#"{"Key":"a-b","Source":"r.test/x/y/z","Version":"1.1.0","Dir":"d"}"#;
        let child = r#"{"Key":"a.k","Source":"git::https://github.com/o/r.git?ref=v\u0026depth=1","Dir":"k"}"#;
        assert_eq!(
            manifest.render(),
            format!(r#"{{"Modules":[{{"Key":"a","Source":"./a","Dir":"a"}},{sibling},{child}]}}"#)
        );
    }
}
