//! Notes which package each module's folder has been given, for a module lock to go by.

use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::plan::modules::PlacedModules;
use crate::plan::settings::DataDir;
use crate::plan::{Root, RootPlan};
use crate::store::disk::{self, Access, Durability};

/// The plan's packages must be in place.
pub(super) fn record(plan: &RootPlan, data_dir: &DataDir) -> Result<(), FileError> {
    let installation = plan.installation.as_ref();
    let Some(installation) = installation.filter(|installation| !installation.packages.is_empty())
    else {
        return Ok(());
    };
    let path = plan.root.on_disk(&data_dir.placed_modules());
    let records = &installation.manifest.0;
    let earlier = PlacedModules::read(&path);
    let mut placed = earlier.clone();
    placed.retain(|key| records.contains_key(key));
    for (key, content) in &installation.packages {
        if let Some(record) = records.get(key) {
            let folder = plan.root.on_disk(&data_dir.module(key));
            placed.note(key, record, content, &folder);
        }
    }
    match placed == earlier {
        true => Ok(()),
        false => disk::replace(&path, &placed.encode(), Access::Umask, Durability::Derived),
    }
}

/// For a sparse copy of `package` that has just been filled up.
pub(super) fn renew(
    root: &Root,
    data_dir: &DataDir,
    key: &str,
    package: Digest,
) -> Result<(), FileError> {
    let path = root.on_disk(&data_dir.placed_modules());
    let mut placed = PlacedModules::read(&path);
    placed.renew(key, package, &root.on_disk(&data_dir.module(key)));
    disk::replace(&path, &placed.encode(), Access::Umask, Durability::Derived)
}
