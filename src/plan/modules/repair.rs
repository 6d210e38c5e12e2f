//! Finds an installed module that a power cut has emptied, and the package to mend it with.
//!
//! A repair changes no selection. A branch is fetched again only if its copy is certain to be lost.

use std::path::Path;

use walkdir::WalkDir;

use super::call::Wanted;
use super::fetch::fetch;
use super::fetch_locked::as_locked;
use super::request::Integrity;
use crate::format::manifest::ModuleRecord;
use crate::format::module_lock::LockedModule;
use crate::model::module_source::ModuleSource;
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::modules::{self, AtHand, ModuleContent, StoredPackage};

/// The regular files of an installed copy.
#[derive(Default)]
struct InstalledFiles {
    empty: Vec<String>,
    has_content: bool,
}

impl InstalledFiles {
    fn of(folder: &Path) -> Self {
        let mut files = Self::default();
        let entries = WalkDir::new(folder)
            .follow_root_links(false)
            .into_iter()
            .flatten();
        for entry in entries.filter(|entry| entry.file_type().is_file()) {
            match entry.metadata().is_ok_and(|metadata| metadata.len() == 0) {
                true => files.empty.push(slash_path::relative(entry.path(), folder)),
                false => files.has_content = true,
            }
        }
        files
    }

    fn lacks_part_of(&self, content: &ModuleContent) -> bool {
        let size_in_package = |name: &String| Some(content.package()?.file(name)?.size);
        self.empty
            .iter()
            .filter_map(size_in_package)
            .any(|size| size > 0)
    }
}

/// The package to place again for a call that keeps `record`, if its copy needs that.
pub(super) async fn replacement(
    inputs: &Inputs,
    integrity: &Integrity,
    wanted: &Wanted,
    record: &ModuleRecord,
    locked: Option<&LockedModule>,
) -> Result<Option<ModuleContent>, Problems> {
    let list_copy = || InstalledFiles::of(&inputs.package_folder(&wanted.key));
    match integrity {
        Integrity::Trusted => Ok(None),
        Integrity::Restarted(placed) => {
            let Some(placed) = placed
                .get(&wanted.key)
                .filter(|placed| list_copy().empty.len() > placed.empty_files)
            else {
                return Ok(None);
            };
            if let Some(id) = placed.id
                && let Ok(content) = inputs.cx.ask(StoredPackage(id)).await
            {
                return Ok(Some(content));
            }
            fetch_as_recorded(inputs, wanted, record, locked)
                .await
                .map(Some)
        }
        Integrity::Unknown => {
            let files = list_copy();
            let may_have_moved = locked.is_none() && !is_fixed(wanted, record);
            if files.empty.is_empty() || (files.has_content && may_have_moved) {
                return Ok(None);
            }
            // Empty files are common, so a source that cannot be reached is no reason to fail.
            let content = fetch_as_recorded(inputs, wanted, record, locked).await.ok();
            Ok(content.filter(|content| files.lacks_part_of(content)))
        }
    }
}

fn is_fixed(wanted: &Wanted, record: &ModuleRecord) -> bool {
    match &wanted.source {
        ModuleSource::Remote(remote) => modules::is_immutable(&remote.package),
        _ => record.version.is_some(),
    }
}

pub(super) async fn fetch_as_recorded(
    inputs: &Inputs,
    wanted: &Wanted,
    record: &ModuleRecord,
    locked: Option<&LockedModule>,
) -> Result<ModuleContent, Problems> {
    if let Some(entry) = locked {
        return Ok(as_locked(inputs, wanted, entry, AtHand::Nothing)
            .await?
            .content);
    }
    let exactly = record.exact_constraints().unwrap_or_default();
    let fetched = fetch(inputs, &wanted.key, &wanted.source, &exactly).await?;
    Ok(fetched.content)
}
