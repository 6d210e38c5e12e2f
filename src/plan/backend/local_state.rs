//! State files in the root, or wherever the local backend keeps them.

use super::active::{Active, LOCAL};
use crate::format::state::{StateError, StateSummary};
use crate::model::file_error::FileError;
use crate::model::{limits, slash_path};
use crate::plan::inputs::Inputs;
use crate::store::observation::Names;

const FILE: &str = "terraform.tfstate";
pub(super) const DEFAULT_WORKSPACE: &str = "default";

pub(super) fn workspaces_dir(backend: &Active) -> String {
    slash_path::clean(
        backend
            .text("workspace_dir")
            .as_deref()
            .unwrap_or("terraform.tfstate.d"),
    )
}

pub(super) fn path(backend: &Active, workspace: &str) -> String {
    match workspace {
        DEFAULT_WORKSPACE => slash_path::clean(backend.text("path").as_deref().unwrap_or(FILE)),
        _ => format!("{}/{workspace}/{FILE}", workspaces_dir(backend)),
    }
}

pub(super) fn workspaces(inputs: &Inputs, backend: &Active) -> Result<Vec<String>, FileError> {
    let folder = workspaces_dir(backend);
    let mut names = inputs.reader.list(&folder, Names::All)?.unwrap_or_default();
    names.retain(|name| inputs.reader.is_folder(&slash_path::join(&folder, name)));
    names.insert(0, DEFAULT_WORKSPACE.to_owned());
    Ok(names)
}

/// The inner error is for the caller to judge: the engine may read what tfinit cannot.
pub(super) fn read(
    inputs: &Inputs,
    path: &str,
) -> Result<Result<StateSummary, StateError>, FileError> {
    let bytes = inputs
        .reader
        .read_within(path, limits::STATE_FILE)?
        .unwrap_or_default();
    Ok(StateSummary::parse(&bytes, &inputs.dialect().registry()))
}

/// What `backend` would put out of sight, of the states that are in use without any backend.
#[derive(PartialEq)]
pub(super) enum Stranded {
    Nothing,
    Content,
    /// A state that tfinit does not understand, and that may hold anything.
    Unknown,
}

pub(super) fn stranded_by(inputs: &Inputs, backend: &Active) -> Result<Stranded, FileError> {
    let before = Active::default_local();
    for workspace in workspaces(inputs, &before)? {
        let file = path(&before, &workspace);
        if backend.kind == LOCAL && path(backend, &workspace) == file {
            continue;
        }
        match read(inputs, &file)? {
            Ok(state) if state.has_content => return Ok(Stranded::Content),
            Ok(_) => {}
            Err(_) => return Ok(Stranded::Unknown),
        }
    }
    Ok(Stranded::Nothing)
}
