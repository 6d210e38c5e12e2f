//! Makes sure that the selected workspace exists. `plan` does not, and on some backends creates a misspelt one.

use super::scratch_engine::ScratchRoot;
use super::{Active, Backend, Writes, local_state};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::value::Value;

const DEFAULT: &str = "default";

impl Backend<'_> {
    /// The workspace whose state counts. `None` if the engine must ask the user.
    pub(super) async fn select_workspace(
        &self,
        active: &Active,
        writes: &mut Writes,
    ) -> Result<Option<String>> {
        let (settings, selected) = (&self.cx.settings, self.scope.context.workspace.clone());
        let is_forced = settings.variable("TF_WORKSPACE").is_some();
        let is_being_set_up =
            self.scope.module.backend.is_some() && !settings.options.shape.skips_backend;
        let named = match active.settings.get("workspaces") {
            Some(Value::Object(members)) => members.get("name").and_then(Value::as_text),
            _ => None,
        };
        // Under these two, the default workspace does not exist, so someone must choose.
        let has_no_default = ["cloud", "remote"].contains(&active.kind.as_str()) && named.is_none();
        let existing = match (active.kind.as_str(), named) {
            _ if !is_being_set_up => vec![selected.clone()],
            ("cloud", Some(name)) if is_forced && name != selected => {
                return Err(missing(&selected, &[name]));
            }
            ("cloud", Some(name)) => vec![name],
            ("http", _) if selected != DEFAULT => {
                return Err(missing(&selected, &[DEFAULT.to_owned()]));
            }
            ("http", _) => vec![selected.clone()],
            ("local", _) if selected == DEFAULT => vec![selected.clone()],
            ("local", _) => local_state::workspaces(self.root, active)?,
            _ if settings.options.checks_backend
                || if selected == DEFAULT {
                    has_no_default
                } else {
                    is_forced
                } =>
            {
                ScratchRoot::new(self.cx, self.root, active)
                    .await?
                    .list_workspaces()?
            }
            _ => vec![selected.clone()],
        };
        let workspace = match &existing[..] {
            _ if existing.contains(&selected) => selected,
            [only] => {
                writes.workspace = Some(only.clone());
                if is_forced { selected } else { only.clone() }
            }
            _ if self.may_prompt() && !is_forced => return Ok(None),
            _ => return Err(missing(&selected, &existing)),
        };
        if active.kind == "local" && workspace != DEFAULT {
            writes.folder = Some(format!(
                "{}/{workspace}",
                local_state::workspaces_dir(active)
            ));
        }
        Ok(Some(workspace))
    }
}

fn missing(selected: &str, existing: &[String]) -> Diagnostic {
    let existing = if existing.is_empty() {
        "none".to_owned()
    } else {
        existing.join(", ")
    };
    Diagnostic::error(
        "Workspace not found",
        format!("The selected workspace {selected:?} does not exist in this backend, which has: {existing}."),
    )
    .hint("correct TF_WORKSPACE, or select or create the workspace with the engine")
}
