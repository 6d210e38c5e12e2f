//! Notes which package each module's folder has been given, for a module lock to go by.

use crate::model::file_error::FileError;
use crate::plan::RootPlan;
use crate::plan::modules::PlacedModules;
use crate::plan::settings::DataDir;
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
