//! State files in the root, or wherever the local backend keeps them.

use super::Active;
use crate::format::state::StateSummary;
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::{limits, slash_path};
use crate::task::Context;
use crate::task::root::Root;

const FILE: &str = "terraform.tfstate";

pub(super) fn workspaces_dir(backend: &Active) -> String {
    slash_path::clean(
        &backend
            .text("workspace_dir")
            .unwrap_or_else(|| "terraform.tfstate.d".to_owned()),
    )
}

pub(super) fn path(backend: &Active, workspace: &str) -> String {
    match workspace {
        "default" => slash_path::clean(&backend.text("path").unwrap_or_else(|| FILE.to_owned())),
        _ => format!("{}/{workspace}/{FILE}", workspaces_dir(backend)),
    }
}

pub(super) fn workspaces(root: &Root, backend: &Active) -> Result<Vec<String>> {
    let folder = workspaces_dir(backend);
    let named = root
        .list_if_folder(&folder)?
        .into_iter()
        .flatten()
        .filter(|name| root.is_folder(&slash_path::join(&folder, name)));
    Ok(["default".to_owned()].into_iter().chain(named).collect())
}

pub(super) fn read(cx: &Context, root: &Root, path: &str) -> Result<StateSummary> {
    StateSummary::parse(
        root.snapshot(path, limits::STATE_FILE)?
            .bytes()
            .unwrap_or_default(),
        &cx.settings.dialect().registry(),
    )
    .map_err(|detail| {
        Diagnostic::error("Unreadable state", detail)
            .at(Place::file(path))
            .hint("restore the state from its backup, or upgrade it with the engine")
    })
}

/// Whether a state that is in use without any backend would be out of sight under `backend`.
pub(super) fn would_be_stranded(cx: &Context, root: &Root, backend: &Active) -> Result<bool> {
    let before = Active::default_local();
    for workspace in workspaces(root, &before)? {
        let file = path(&before, &workspace);
        if (backend.kind != "local" || path(backend, &workspace) != file)
            && read(cx, root, &file)?.has_content
        {
            return Ok(true);
        }
    }
    Ok(false)
}
