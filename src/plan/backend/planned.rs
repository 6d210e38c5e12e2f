//! The backend stage's share of a root plan.

use super::address::StateAddress;
use crate::format::saved_backend::SavedBackend;

#[derive(Default)]
pub struct BackendPlan {
    /// `None` if the saved backend is to stay as it is.
    pub saved: Option<SavedBackend>,
    /// Where later commands will keep the state. `None` if that is local, or only the engine can tell.
    pub state: Option<StateAddress>,
    /// The workspace to select.
    pub workspace: Option<String>,
    /// The local backend's folder for the selected workspace.
    pub workspace_folder: Option<String>,
    /// The engine's own `init` must run once all else is in place.
    pub hand_over: Option<HandOver>,
}

/// What only the engine can do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HandOver {
    MigrateState,
    SaveBackend,
    EvaluateBlock,
    AskForSetting,
    ChooseWorkspace,
    CreateWorkspace,
    ReadEncryptedState,
    ReadStateFormat,
    /// The whole root, and not only its backend, is the engine's to finish.
    OlderEngine,
    /// As `OlderEngine`.
    UnknownParts,
}

impl HandOver {
    /// Completes "Only the engine can ...".
    pub fn purpose(self) -> &'static str {
        match self {
            Self::MigrateState => "migrate state",
            Self::SaveBackend => "save this kind of backend",
            Self::EvaluateBlock => "evaluate the backend block",
            Self::AskForSetting => "ask for a backend setting",
            Self::ChooseWorkspace => "choose a workspace",
            Self::CreateWorkspace => "check or create the remote workspace",
            Self::ReadEncryptedState => "read an encrypted state",
            Self::ReadStateFormat => "read a state of this format",
            Self::OlderEngine => "initialise a root for a release this old",
            Self::UnknownParts => "judge what tfinit does not know",
        }
    }

    pub fn is_of_whole_root(self) -> bool {
        matches!(self, Self::OlderEngine | Self::UnknownParts)
    }
}

/// A stage's result, unless it takes the engine to get it.
pub(super) enum Settled<T> {
    Here(T),
    ByEngine(HandOver),
}
