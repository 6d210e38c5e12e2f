//! Why settings do not fit a backend's schema.

use crate::config::eval::EvalError;
use crate::model::diagnostic::{Diagnose, Diagnostic};

/// It names the setting and never holds a value, as values are secrets.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SettingError {
    #[error("The backend has no setting named {0:?}.")]
    Unknown(String),
    #[error("The backend setting {path:?} needs {member:?}.")]
    Incomplete { path: String, member: &'static str },
    #[error("The backend setting {path:?} is unsuitable: {cause}.")]
    Unsuitable { path: String, cause: EvalError },
    #[error("The saved backend settings are not an object.")]
    NotAnObject,
}

impl Diagnose for SettingError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("Invalid backend configuration", self)
            .hint("check it against the backend's manual")
    }
}
