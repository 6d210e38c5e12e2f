//! What init needs to know of one module, after overrides.
//!
//! A summary is stored in the action cache. It has no positions, so a comment edit leaves it equal, and no
//! expression or backend value, so it cannot hold a secret. Those are read again through a `Site` when needed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::error::ConfigError;
use super::file_uses::FileUses;
use super::files::Files;
use super::grammar::block_labels;
use crate::format::outline::{self, Block};
use crate::model::diagnostic::{Diagnostic, Place};
use crate::model::engine::Dialect;
use crate::model::module_source::local_path;
use crate::model::module_version::ModuleConstraints;
use crate::model::provider::{AddressError, ProviderAddress};
use crate::model::provider_version::ProviderConstraints;
use crate::model::slash_path;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Module {
    pub files: Vec<String>,
    pub required_versions: Vec<(ModuleConstraints, Site)>,
    pub requirements: BTreeMap<ProviderAddress, Requirement>,
    /// What `required_providers` declares.
    pub local_names: BTreeMap<String, ProviderAddress>,
    /// `configuration_aliases`, which each caller must pass.
    pub expected_aliases: Vec<String>,
    /// Whether it has a `provider` block with settings, which rules out repeating the module.
    pub configures_providers: bool,
    pub calls: BTreeMap<String, Call>,
    pub variables: BTreeMap<String, Variable>,
    pub locals: BTreeMap<String, Site>,
    /// The type (`cloud` for a cloud block) and the `terraform` block that holds it.
    pub backend: Option<(String, Site)>,
    pub encrypts_state: bool,
    pub imports: bool,
    /// Whether it holds something that tfinit does not know, and a newer engine may.
    pub has_unknown_parts: bool,
    pub file_uses: FileUses,
    /// Relative to the module's folder. A summary with errors is partial, and never stored.
    pub diagnostics: Vec<Diagnostic>,
}

/// A top-level block, by its file and its ordinal there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub file: usize,
    pub block: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Requirement {
    pub constraints: ProviderConstraints,
    pub local_name: String,
    pub site: Site,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    pub site: Site,
    pub source: Option<Setting>,
    pub version: Option<Setting>,
    pub arguments: BTreeMap<String, Site>,
    /// The name in the child, and the name in the caller.
    pub passed_providers: Vec<(String, String)>,
    /// `count`, `for_each` or `depends_on`.
    pub repetition: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Setting {
    pub site: Site,
    /// `None` for an expression, and for text that may hold a credential.
    pub literal: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Variable {
    pub site: Site,
    pub default: Option<Site>,
    pub declared_type: Option<Site>,
    /// Whether text from `-var` or the environment is parsed, as opposed to taken as it is.
    pub parses_text: bool,
    /// `None` if `const` is not set.
    pub is_const: Option<bool>,
    pub is_sensitive: bool,
    pub is_ephemeral: bool,
    /// Otherwise a given null stands for the default.
    pub is_nullable: bool,
}

impl Variable {
    pub fn is_secret(&self) -> bool {
        self.is_sensitive || self.is_ephemeral
    }
}

impl Requirement {
    pub fn unconstrained(local_name: &str, site: Site) -> Self {
        Self {
            constraints: ProviderConstraints::default(),
            local_name: local_name.to_owned(),
            site,
        }
    }
}

impl Module {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// What a local name means in this module. Nothing is inherited from its caller.
    pub fn provider_named(
        &self,
        local_name: &str,
        dialect: &Dialect,
    ) -> Result<ProviderAddress, AddressError> {
        match self.local_names.get(local_name) {
            Some(address) => Ok(address.clone()),
            None => ProviderAddress::implied(local_name, &dialect.registry()),
        }
    }

    /// Local sources that are plain text. Finding roots goes by these.
    pub fn local_sources(&self) -> Vec<String> {
        self.calls
            .values()
            .filter_map(|call| local_path(call.source.as_ref()?.literal.as_ref()?))
            .collect()
    }

    pub fn file_path(&self, folder: &str, site: Site) -> String {
        slash_path::join(folder, self.files.get(site.file).map_or("", String::as_str))
    }

    /// Reads the block at `site` again, and gives it to `read` with its file's path and bytes.
    pub fn with_block<T>(
        &self,
        files: &dyn Files,
        folder: &str,
        site: Site,
        read: impl FnOnce(&Block<'_>, &str, &[u8]) -> Result<T, ConfigError>,
    ) -> Result<T, ConfigError> {
        let path = self.file_path(folder, site);
        let changed = || ConfigError::changed_meanwhile(&path);
        let source = files.read(&path)?.ok_or_else(changed)?;
        let body = outline::parse_file(&path, &source, block_labels)?;
        let block = body.blocks.get(site.block).ok_or_else(changed)?;
        read(block, &path, &source)
    }

    /// The place of `site`, or of what `inner` names within it: nested blocks, then an argument.
    pub fn locate(&self, files: &dyn Files, folder: &str, site: Site, inner: &[&str]) -> Place {
        let place = self.with_block(files, folder, site, |mut block, path, source| {
            let mut span = &block.span;
            for name in inner {
                if let Some(attribute) = block.body.attribute(name) {
                    span = &attribute.span;
                } else if let Some(nested) =
                    block.body.blocks.iter().find(|nested| nested.kind == *name)
                {
                    block = nested;
                    span = &nested.span;
                }
            }
            Ok(Place::span(path, source, span.clone()))
        });
        place.unwrap_or_else(|_| Place::file(&self.file_path(folder, site)))
    }
}
