//! The state address of a root that was not planned in this run.

use super::active::Active;
use super::address::StateAddress;
use super::local_state::DEFAULT_WORKSPACE;
use crate::format::saved_backend::SavedBackend;
use crate::model::engine::Dialect;
use crate::model::limits;
use crate::plan::root::Root;
use crate::plan::settings::{Settings, Variable};
use crate::store::disk;

/// It serves a warning and decides nothing, so its reads are not noted, and a damaged file has no address.
pub fn saved_address(root: &Root, settings: &Settings, dialect: &Dialect) -> Option<StateAddress> {
    let read = |path: String| {
        let (bytes, _) = disk::read(&root.on_disk(&path), limits::CONFIG_FILE).ok()??;
        Some(bytes)
    };
    let saved = SavedBackend::parse(&read(settings.data_dir.saved_backend())?, dialect).ok()??;
    let forced = settings
        .values_of(&Variable::Named("TF_WORKSPACE".to_owned()))
        .pop();
    let workspace = forced
        .map(|(_, name)| name)
        .or_else(|| String::from_utf8(read(settings.data_dir.selected_workspace())?).ok());
    let workspace = workspace.as_deref().map(str::trim);
    StateAddress::of(
        &Active::of_saved(&saved, None),
        workspace
            .filter(|name| !name.is_empty())
            .unwrap_or(DEFAULT_WORKSPACE),
    )
}
