//! `modules.json`, byte for byte as the engines write it.

use std::collections::BTreeMap;

use super::json::{self, Json, go_string};
use super::syntax_error::SyntaxError;
use crate::model::file_name;
use crate::model::host::Host;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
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
            let key = item.text("Key").unwrap_or_default();
            let record = ModuleRecord::parse(key, item, default_host)?;
            if records.insert(key.to_owned(), record).is_some() {
                return Err(ManifestError::Duplicate(key.to_owned()));
            }
        }
        Ok(Self(records))
    }

    pub fn render(&self) -> String {
        let records: Vec<_> = self
            .0
            .iter()
            .map(|(key, record)| record.render(key))
            .collect();
        format!("{{\"Modules\":[{}]}}", records.join(","))
    }
}

impl ModuleRecord {
    fn parse(key: &str, item: &Json<'_>, default_host: &Host) -> Result<Self, ManifestError> {
        let field = |name| item.text(name).unwrap_or_default();
        let invalid = || ManifestError::InvalidVersion(key.to_owned());
        let version = match field("Version") {
            "" => None,
            text => Some(ModuleVersion::parse(text).ok_or_else(invalid)?),
        };
        let source = match ModuleSource::parse(field("Source"), default_host) {
            Ok(parsed) => parsed.normal_form(),
            Err(_) => SecretUrl::new(field("Source")),
        };
        Ok(Self {
            source,
            version,
            dir: field("Dir").to_owned(),
        })
    }

    fn render(&self, key: &str) -> String {
        let version = match &self.version {
            Some(version) => format!(",\"Version\":\"{version}\""),
            None => String::new(),
        };
        let [key, source, dir] = [key, self.source.expose(), &self.dir].map(go_string_of_name);
        format!("{{\"Key\":{key},\"Source\":{source}{version},\"Dir\":{dir}}}")
    }

    /// Constraints that admit the installed version alone. `None` if the record has no version.
    pub fn exact_constraints(&self) -> Option<ModuleConstraints> {
        ModuleConstraints::parse(&self.version.as_ref()?.to_string()).ok()
    }
}

/// As [`go_string`], for text that may stand for a file's name which is not UTF-8.
pub fn go_string_of_name(text: &str) -> String {
    go_string(&String::from_utf8_lossy(&file_name::to_bytes(text)))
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
