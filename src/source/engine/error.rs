//! Why the engine could not be found or asked.

use std::path::PathBuf;

use crate::config::project::EngineName;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::engine::Flavor;
use crate::model::file_error::FileError;
use crate::source::child::ChildError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum EngineError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Child(#[from] ChildError),
    #[error("TFINIT_ENGINE is {0:?}, which is no program, or is tfinit itself.")]
    NotFound(String),
    #[error("The project file names the engine {0}, which is not on PATH.")]
    NotOnPath(EngineName),
    #[error("tfinit stands in for {}, but the real one is not on PATH.", .0.dialect().command)]
    NotBehindLink(Flavor),
    #[error("Only {} itself can {purpose}, and it is not on PATH.", flavor.dialect().product)]
    Needed {
        flavor: Flavor,
        purpose: &'static str,
    },
    #[error("`{} version` named no version. {said}", program.display())]
    NotRecognised { program: PathBuf, said: String },
    #[error("The engine failed to {purpose}:\n{said}")]
    BackendUnanswered { purpose: &'static str, said: String },
}

impl Diagnose for EngineError {
    fn diagnostic(&self) -> Diagnostic {
        let (summary, hint) = match self {
            Self::File(cause) => return cause.diagnostic(),
            Self::Child(cause) => return cause.diagnostic(),
            Self::NotFound(_) => (
                "Engine not found",
                "set it to terraform, tofu or the path of one",
            ),
            Self::NotOnPath(_) => (
                "Engine not found",
                "install it under that name, or choose another with TFINIT_ENGINE",
            ),
            Self::NotBehindLink(_) => (
                "Engine not found",
                "put it on PATH behind the link, or set TFINIT_ENGINE to its path",
            ),
            Self::Needed { .. } => (
                "The engine is needed",
                "install it, or set TFINIT_ENGINE to its path",
            ),
            Self::NotRecognised { .. } => (
                "Engine not recognised",
                "set TFINIT_ENGINE to terraform, tofu or the path of one",
            ),
            Self::BackendUnanswered { .. } => (
                "The backend could not be asked",
                "check the backend's settings and credentials",
            ),
        };
        Diagnostic::error(summary, self).hint(hint)
    }
}
