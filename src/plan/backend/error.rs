//! What can be wrong with a root's backend, workspace or state.

use crate::config::backend::SettingError;
use crate::format::saved_backend::SavedBackendError;
use crate::format::state::StateError;
use crate::model::diagnostic::{Diagnose, Diagnostic};

#[derive(Clone, Debug, thiserror::Error)]
pub enum BackendError {
    #[error(transparent)]
    Saved(#[from] SavedBackendError),
    #[error(transparent)]
    State(#[from] StateError),
    #[error(transparent)]
    Setting(#[from] SettingError),
    #[error("{product} has no backend named {kind:?}.")]
    UnknownType { product: &'static str, kind: String },
    #[error(
        "-backend-config, -reconfigure, -migrate-state and -force-copy do not apply to a cloud block."
    )]
    FlagForCloud,
    #[error("The {kind} backend requires {name:?}.")]
    MissingSetting { kind: String, name: &'static str },
    #[error("{difference}")]
    Changed {
        difference: Difference,
        involves_cloud: bool,
    },
    #[error(
        "This root has local state, which the new backend would hide, and -input=false rules out asking for approval to migrate it."
    )]
    LocalStateInTheWay,
    #[error(
        "The selected workspace {selected:?} does not exist in this backend, which has: {}.",
        if existing.is_empty() { "none".to_owned() } else { existing.join(", ") }
    )]
    NoWorkspace {
        selected: String,
        existing: Vec<String>,
    },
}

/// How the block differs from the backend that was set up.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Difference {
    #[error("The {0:?} backend was set up here, and its block is gone.")]
    BlockGone(String),
    #[error("The backend's settings differ from those that it was set up with.")]
    Settings,
    #[error("The {saved:?} backend was set up here, and the block now says {now:?}.")]
    Type { saved: String, now: String },
}

impl Diagnose for BackendError {
    fn diagnostic(&self) -> Diagnostic {
        const CHANGED: &str = "Backend configuration changed";
        let (summary, hint) = match self {
            Self::Saved(cause) => return cause.diagnostic(),
            Self::State(cause) => return cause.diagnostic(),
            Self::MissingSetting { name, .. } => {
                let hint = format!("set it in the block, or with -backend-config={name}=VALUE");
                return Diagnostic::error("Missing backend setting", self).hint(hint);
            }
            Self::Setting(_) => (
                "Invalid backend configuration",
                "check it against the backend's manual",
            ),
            Self::UnknownType { .. } => ("Unsupported backend type", "correct the block's label"),
            Self::FlagForCloud => (
                "Invalid flag for a cloud block",
                "change the block itself, and run without the flag; in tfinit.toml, give this root `backend-config = []`",
            ),
            Self::Changed {
                involves_cloud: true,
                ..
            } => (
                CHANGED,
                "run with input enabled, so that the engine can ask how to migrate the state",
            ),
            Self::Changed {
                involves_cloud: false,
                ..
            } => (
                CHANGED,
                "run with -migrate-state to copy the state over, or with -reconfigure to switch without it",
            ),
            Self::LocalStateInTheWay => (
                "State migration is needed",
                "run with -force-copy to copy it to the backend, or move the state file away",
            ),
            Self::NoWorkspace { .. } => (
                "Workspace not found",
                "correct TF_WORKSPACE, or select or create the workspace with the engine",
            ),
        };
        Diagnostic::error(summary, self).hint(hint)
    }
}
