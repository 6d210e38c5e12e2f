//! When a module's package is taken from what `cache import` has brought.

use crate::format::module_lock::LockedModule;
use crate::model::digest::Digest;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::plan::inputs::Inputs;
use crate::query::QueryError;
use crate::query::imported::{self, ImportedModule};
use crate::query::modules::Identified;

pub(super) struct Imported {
    pub version: Option<ModuleVersion>,
    pub found: Identified,
    git_settings: Option<Digest>,
}

impl Imported {
    /// Whether asking the source with these git settings could only give the same files.
    pub fn is_as_good_as_source(
        &self,
        source: &ModuleSource,
        git_settings: Option<Digest>,
    ) -> bool {
        let is_alike = self.git_settings.is_some() && self.git_settings == git_settings;
        !source.masks_more_than_credentials() && (self.found.id.commit().is_none() || is_alike)
    }
}

pub(super) async fn as_locked(
    inputs: &Inputs,
    source: &ModuleSource,
    entry: &LockedModule,
) -> Result<Option<Imported>, QueryError> {
    let key = ImportedModule::Locked {
        address: source.without_subdir(),
        version: entry.version.as_ref().map(ToString::to_string),
        content: entry.content.clone(),
        subdirectory: entry.subdirectory.clone(),
    };
    find(inputs, key).await
}

/// What the exporting machine chose. It may be outdated, so it counts only where no source may be asked.
pub(super) async fn as_chosen(
    inputs: &Inputs,
    source: &ModuleSource,
    constraints: &ModuleConstraints,
) -> Option<Imported> {
    if !inputs.options().is_offline {
        return None;
    }
    let key = ImportedModule::Chosen {
        address: source.without_subdir(),
        constraints: constraints.to_string(),
    };
    find(inputs, key).await.ok()?
}

async fn find(inputs: &Inputs, key: ImportedModule) -> Result<Option<Imported>, QueryError> {
    let Some((record, package)) = imported::find(&inputs.cx, key).await? else {
        return Ok(None);
    };
    Ok(
        Identified::of_import(&record, package).map(|found| Imported {
            version: record.version.as_deref().and_then(ModuleVersion::parse),
            found,
            git_settings: record.git_settings,
        }),
    )
}
