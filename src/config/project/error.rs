//! What can be wrong in a project file.

use crate::model::diagnostic::{Diagnose, Diagnostic, Place};

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum ProjectFault {
    #[error("It is not UTF-8.")]
    Encoding,
    #[error("This is not valid TOML: {0}.")]
    Syntax(String),
    #[error("There is no key {key:?} {table}.")]
    UnknownKey {
        key: String,
        table: &'static str,
        advice: Advice,
    },
    #[error("{key} must be {expected}.")]
    WrongType {
        key: &'static str,
        expected: &'static str,
    },
    #[error("This [[roots]] table has no match.")]
    NoMatch,
    #[error("{0:?} is not the name of a program that starts with terraform or tofu.")]
    Engine(String),
    #[error("{typed:?} is not a platform.")]
    Platform {
        typed: String,
        closest: Option<String>,
    },
    #[error("The pattern {pattern:?} is invalid: {reason}.")]
    Pattern { pattern: String, reason: String },
    /// The entry is not quoted, as it may hold a secret.
    #[error("This entry has a placeholder other than {{root}} and {{name}}.")]
    Placeholder,
    #[error("This entry is empty.")]
    EmptyEntry,
}

/// The way out of an unknown key.
#[derive(Debug, PartialEq)]
pub(super) enum Advice {
    Spelling(&'static str),
    /// The key is one of this other table.
    Move(&'static str),
    Keys(&'static [&'static str]),
}

/// A fault, and the byte at which it was found.
pub(super) struct Located {
    pub offset: usize,
    pub fault: ProjectFault,
}

impl ProjectFault {
    pub fn at(self, offset: usize) -> Located {
        Located {
            offset,
            fault: self,
        }
    }

    fn hint(&self) -> String {
        let hint = match self {
            Self::UnknownKey { advice, .. } => {
                return match advice {
                    Advice::Spelling(key) => format!("did you mean {key}?"),
                    Advice::Move(table) => format!("it belongs {table}"),
                    Advice::Keys(keys) => format!("the keys there are {}", keys.join(", ")),
                };
            }
            Self::Platform {
                closest: Some(platform),
                ..
            } => return format!("did you mean {platform}?"),
            Self::Platform { .. } => "write OS_ARCH, such as linux_amd64",
            Self::Encoding => "save it as UTF-8",
            Self::Syntax(_) => "correct the syntax there",
            Self::WrongType { .. } => "correct the value",
            Self::NoMatch => "name the roots that it is for, as in match = \"envs/*\"",
            Self::Engine(_) => {
                "name a program on PATH, such as tofu or terraform1.5.7; only TFINIT_ENGINE takes a path"
            }
            Self::Pattern { .. } => {
                "patterns start from this file's folder; * stays within one name, and ** crosses folders"
            }
            Self::Placeholder => {
                "write {root} for the root's path or {name} for its last part, without a $"
            }
            Self::EmptyEntry => "remove it",
        };
        hint.to_owned()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{fault}")]
pub struct ProjectError {
    pub(super) fault: ProjectFault,
    pub(super) place: Box<Place>,
}

impl Diagnose for ProjectError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("Invalid project file", self)
            .at((*self.place).clone())
            .hint(self.fault.hint())
    }
}
