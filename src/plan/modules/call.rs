//! A call's source and version, parsed.

use super::error::ModuleError;
use crate::format::manifest::ModuleRecord;
use crate::model::engine::Dialect;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleConstraints;
use crate::model::package_name::PackageName;
use crate::model::secret_url::SecretUrl;

#[derive(Clone)]
pub(super) struct Wanted {
    pub key: String,
    pub source: ModuleSource,
    /// `None` if the call has no `version`.
    pub constraints: Option<ModuleConstraints>,
}

/// A call's `source` and `version` as text.
pub(super) struct Written {
    pub source: SecretUrl,
    pub version: Option<String>,
}

impl Wanted {
    pub fn parse(key: String, written: &Written, dialect: &Dialect) -> Result<Self, ModuleError> {
        let source = match ModuleSource::parse(written.source.expose(), &dialect.registry()) {
            Ok(source) => source,
            Err(cause) => return Err(ModuleError::InvalidSource { key, cause }),
        };
        if written.version.is_some() && !matches!(source, ModuleSource::Registry { .. }) {
            return Err(ModuleError::VersionWithoutRegistry(key));
        }
        match written
            .version
            .as_deref()
            .map(ModuleConstraints::parse)
            .transpose()
        {
            Ok(constraints) => Ok(Self {
                key,
                source,
                constraints,
            }),
            Err(cause) => Err(ModuleError::InvalidConstraints { key, cause }),
        }
    }

    pub fn is_local(&self) -> bool {
        matches!(self.source, ModuleSource::Local(_))
    }

    /// Whether the record is of this source, and has no version that the call rules out.
    pub fn is_met_by(&self, record: &ModuleRecord) -> bool {
        let both = self.constraints.as_ref().zip(record.version.as_ref());
        record.source == self.source.normal_form()
            && both.is_none_or(|(constraints, version)| constraints.admits(version))
    }

    /// Whether `-upgrade=ADDRESS` means this call's package, whatever its ref and subdirectory.
    pub fn is_named_by(&self, address: &str, dialect: &Dialect) -> bool {
        let meant = PackageName::meant_by(&SecretUrl::new(address), &dialect.registry());
        PackageName::of(&self.source).is_some_and(|own| meant.contains(&own))
    }
}
