//! Makes sure that the selected workspace exists. `plan` does not, and on some backends creates a misspelt one.

use super::active::{Active, CLOUD, HTTP, LOCAL, has_remote_workspaces};
use super::error::BackendError;
use super::local_state::{self, DEFAULT_WORKSPACE};
use super::planned::{HandOver, Settled};
use super::request::BackendRequest;
use super::scratch;
use crate::model::value::Value;
use crate::plan::problem::Problems;
use crate::plan::settings::BackendAccess;

#[derive(Debug, PartialEq)]
pub(super) struct Workspace {
    /// The one whose state counts.
    pub name: String,
    /// The one to write down as selected.
    pub to_select: Option<String>,
}

struct Selected<'a> {
    name: &'a str,
    /// `TF_WORKSPACE` names it.
    is_forced: bool,
}

pub(super) async fn select(
    request: BackendRequest<'_>,
    active: &Active,
) -> Result<Settled<Workspace>, Problems> {
    let selected = Selected {
        name: &request.scope.context.workspace,
        is_forced: request.inputs.reader.variable("TF_WORKSPACE").is_some(),
    };
    let existing = existing(request, active, &selected).await?;
    let existing = existing.unwrap_or_else(|| vec![selected.name.to_owned()]);
    Ok(choose(&selected, existing, request.may_prompt())?)
}

/// `None` where the selected workspace is taken on trust.
async fn existing(
    request: BackendRequest<'_>,
    active: &Active,
    selected: &Selected<'_>,
) -> Result<Option<Vec<String>>, Problems> {
    if request.scope.module.backend.is_none() || request.inputs.flags().skips_backend {
        return Ok(None);
    }
    let named = match active.settings.get("workspaces") {
        Some(Value::Object(members)) => members.get("name").and_then(Value::as_text),
        _ => None,
    };
    let is_default = selected.name == DEFAULT_WORKSPACE;
    // Where the block names no single remote workspace there is no default one, so someone must choose.
    let is_in_doubt = if is_default {
        has_remote_workspaces(&active.kind) && named.is_none()
    } else {
        selected.is_forced
    };
    let is_asked = match request.access() {
        BackendAccess::WhenNeeded => is_in_doubt,
        BackendAccess::Always => true,
        BackendAccess::Never => false,
    };
    match (active.kind.as_str(), named) {
        (CLOUD, Some(name)) if selected.is_forced && name != selected.name => {
            Err(missing(selected, vec![name]).into())
        }
        (CLOUD, Some(name)) => Ok(Some(vec![name])),
        (HTTP, _) if !is_default => {
            Err(missing(selected, vec![DEFAULT_WORKSPACE.to_owned()]).into())
        }
        (HTTP | LOCAL, _) if is_default => Ok(None),
        (LOCAL, _) => Ok(Some(local_state::workspaces(request.inputs, active)?)),
        _ if is_asked => match scratch::workspaces(request, active).await {
            Ok(names) => Ok(Some(names)),
            Err(error) => Err(Problems::from(error).about(why_asked(selected, is_in_doubt))),
        },
        _ => Ok(None),
    }
}

fn why_asked(selected: &Selected<'_>, is_in_doubt: bool) -> String {
    match selected.name {
        _ if !is_in_doubt => scratch::FOR_THE_CHECK.to_owned(),
        DEFAULT_WORKSPACE => "The backend must be asked which workspaces it has, because its block names no single one".to_owned(),
        name => format!("The backend must be asked whether the workspace {name:?} exists, because TF_WORKSPACE selects it"),
    }
}

fn choose(
    selected: &Selected<'_>,
    existing: Vec<String>,
    may_prompt: bool,
) -> Result<Settled<Workspace>, BackendError> {
    let name = selected.name.to_owned();
    match &existing[..] {
        _ if existing.contains(&name) => Ok(Settled::Here(Workspace {
            name,
            to_select: None,
        })),
        // The engines' oddity: the only workspace is selected even while the variable overrides it.
        [only] if selected.is_forced => Ok(Settled::Here(Workspace {
            name,
            to_select: Some(only.clone()),
        })),
        [only] => Ok(Settled::Here(Workspace {
            name: only.clone(),
            to_select: Some(only.clone()),
        })),
        _ if may_prompt && !selected.is_forced => Ok(Settled::ByEngine(HandOver::ChooseWorkspace)),
        _ => Err(missing(selected, existing)),
    }
}

fn missing(selected: &Selected<'_>, existing: Vec<String>) -> BackendError {
    BackendError::NoWorkspace {
        selected: selected.name.to_owned(),
        existing,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choice(
        is_forced: bool,
        existing: &[&str],
        may_prompt: bool,
    ) -> Result<Settled<Workspace>, BackendError> {
        let existing = existing.iter().map(|name| (*name).to_owned()).collect();
        choose(
            &Selected {
                name: "dev",
                is_forced,
            },
            existing,
            may_prompt,
        )
    }

    #[test]
    fn the_only_workspace_is_selected() {
        let Ok(Settled::Here(workspace)) = choice(false, &["prod"], false) else {
            panic!("it needs no engine")
        };
        assert_eq!(
            workspace,
            Workspace {
                name: "prod".to_owned(),
                to_select: Some("prod".to_owned())
            }
        );
    }

    #[test]
    fn among_several_others_only_a_person_can_choose() {
        let others = ["prod", "test"];
        assert!(matches!(
            choice(false, &others, true),
            Ok(Settled::ByEngine(HandOver::ChooseWorkspace))
        ));
        assert!(matches!(
            choice(false, &others, false),
            Err(BackendError::NoWorkspace { .. })
        ));
        assert!(matches!(
            choice(true, &others, true),
            Err(BackendError::NoWorkspace { .. })
        ));
    }
}
