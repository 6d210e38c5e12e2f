//! Why text is no version or version constraint.

use super::diagnostic::{Diagnose, Diagnostic};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VersionError {
    #[error("{0:?} is not a provider version")]
    ProviderVersion(String),
    #[error("{0:?} is not a valid provider version constraint")]
    ProviderConstraint(String),
    #[error("{0:?} is not a valid version constraint")]
    ModuleConstraint(String),
}

impl Diagnose for VersionError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("Invalid version constraint", format_args!("{self}."))
            .hint(r#"write it as in ">= 1.2, < 2.0""#)
    }
}
