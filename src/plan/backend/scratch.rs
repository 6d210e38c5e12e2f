//! Asks the engine about a backend, in a scratch folder that stands in for the root.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;

use super::active::{Active, CLOUD};
use super::request::BackendRequest;
use crate::format::state::StateSummary;
use crate::model::slash_path;
use crate::model::value::Value;
use crate::query::QueryError;
use crate::query::state::{BlockHash, RemoteState, Workspaces};
use crate::source::engine::scratch_root::{CLI_CONFIG, ScratchRoot};

/// Why the backend is asked, under `-check-backend`.
pub(super) const FOR_THE_CHECK: &str =
    "The backend must be asked, because -check-backend was given";

pub(super) async fn block_hash(
    request: BackendRequest<'_>,
    block: &Active,
) -> Result<u64, QueryError> {
    request
        .inputs
        .cx
        .ask(BlockHash {
            scratch: with_block(request, block),
            root: label(request),
        })
        .await
}

pub(super) async fn workspaces(
    request: BackendRequest<'_>,
    backend: &Active,
) -> Result<Vec<String>, QueryError> {
    request
        .inputs
        .cx
        .ask(Workspaces {
            scratch: set_up(request, backend),
            root: label(request),
        })
        .await
}

pub(super) async fn state(
    request: BackendRequest<'_>,
    backend: &Active,
    workspace: &str,
) -> Result<Arc<StateSummary>, QueryError> {
    let state = RemoteState {
        scratch: set_up(request, backend),
        workspace: workspace.to_owned(),
        root: label(request),
    };
    request.inputs.cx.ask(state).await
}

fn label(request: BackendRequest<'_>) -> String {
    request.inputs.reader.root.label(".")
}

/// A folder that counts as initialised for `backend`. What it answers may be different in the next run.
fn set_up(request: BackendRequest<'_>, backend: &Active) -> ScratchRoot {
    let reader = &request.inputs.reader;
    reader.note_volatile();
    let moved = with_absolute_paths(backend.clone(), &reader.root.path);
    let saved = moved.to_saved(request.schema(&moved.kind), None);
    ScratchRoot {
        saved_backend: Some(saved.render()),
        ..with_block(request, &moved)
    }
}

/// Relative paths, such as those of credentials files, would not survive the move.
fn with_absolute_paths(mut backend: Active, root: &Path) -> Active {
    let names_files = |name: &str| {
        ["file", "path", "credentials"]
            .iter()
            .any(|word| name.contains(word))
    };
    for (_, value) in backend
        .settings
        .iter_mut()
        .filter(|(name, _)| names_files(name))
    {
        let items = match value {
            Value::List(items) => &mut items.to_mut()[..],
            single => std::slice::from_mut(single),
        };
        for item in items {
            if let Some(file) = item
                .as_text()
                .map(|text| root.join(text))
                .filter(|file| file.is_file())
            {
                *item = Value::String(slash_path::from_native(&file));
            }
        }
    }
    backend
}

fn with_block(request: BackendRequest<'_>, backend: &Active) -> ScratchRoot {
    let inputs = request.inputs;
    let is_cloud = backend.kind == CLOUD;
    let body = Value::object(backend.settings.clone()).to_json();
    let block = match is_cloud {
        true => json!({ "cloud": body }),
        false => json!({ "backend": { &backend.kind: body } }),
    };
    let mut text = json!({ "terraform": block }).to_string();
    if inputs.dialect().evaluates_early {
        text = text.replace("${", "$${").replace("%{", "%%{");
    }
    let mut files = if inputs.engine.is_wrapped {
        files_for_version_managers(request)
    } else {
        BTreeMap::new()
    };
    if let Some(piped) = inputs.reader.settings.cli_configs.piped() {
        files.insert(CLI_CONFIG.to_owned(), piped.to_vec());
    }
    files.insert("main.tf.json".to_owned(), text.into_bytes());
    ScratchRoot {
        engine: inputs.engine.clone(),
        root: inputs.reader.root.path.clone(),
        files,
        saved_backend: None,
        is_cloud,
    }
}

/// Some version managers follow `-chdir`, and must find there what they would choose by in the root.
fn files_for_version_managers(request: BackendRequest<'_>) -> BTreeMap<String, Vec<u8>> {
    let reader = &request.inputs.reader;
    let mut files = BTreeMap::new();
    for pin in reader
        .settings
        .engines
        .pins(&reader.root.path)
        .files()
        .filter(|pin| pin.name.ends_with("-version"))
    {
        files
            .entry(pin.name.to_owned())
            .or_insert_with(|| pin.content.clone());
    }
    let required = request.scope.module.required_versions.iter();
    let blocks: Vec<_> = required
        .map(|(constraints, _)| {
            format!("terraform {{\n  required_version = \"{constraints}\"\n}}\n")
        })
        .collect();
    files.insert("versions.tf".to_owned(), blocks.concat().into_bytes());
    files
}
