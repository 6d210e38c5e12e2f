//! What can be wrong with a CLI configuration file. The engines go on after each of these, so all become warnings.

use super::oci_credentials::OciBlockFault;
use super::oci_template::TemplateError;
use crate::format::syntax_error::InvalidFile;
use crate::model::diagnostic::{Diagnose, Diagnostic, Place, Severity};
use crate::model::file_error::FileError;
use crate::model::host::HostError;
use crate::model::provider::AddressError;

const SUMMARY: &str = "Invalid CLI configuration";

/// A fault for which the whole file is ignored.
#[derive(Debug, thiserror::Error)]
pub(super) enum FileFault {
    #[error(transparent)]
    Unreadable(#[from] FileError),
    #[error(transparent)]
    Syntax(#[from] InvalidFile),
    #[error("The value of {0} has the wrong type.")]
    WrongType(String),
}

/// A fault for which only one block is ignored.
#[derive(Debug, thiserror::Error)]
pub(super) enum BlockFault {
    #[error("In a {block} block, {cause}.")]
    Host {
        block: &'static str,
        cause: HostError,
    },
    #[error("Only the first provider_installation block counts.")]
    SecondInstallation,
    #[error("The {block} block is ignored: {cause}.")]
    Method { block: String, cause: MethodFault },
    #[error("An {block} block is ignored: {cause}.")]
    Oci {
        block: &'static str,
        cause: OciBlockFault,
    },
}

#[derive(Debug, thiserror::Error)]
pub(super) enum MethodFault {
    #[error("there is no such installation method")]
    Unknown,
    #[error("it needs a path")]
    NoPath,
    #[error("it needs an https URL")]
    NoSecureUrl,
    #[error("it needs a repository_template")]
    NoTemplate,
    #[error(transparent)]
    Template(#[from] TemplateError),
    #[error("a folder must be a string")]
    FolderNotAString,
    #[error("{0} must be a list of strings")]
    NotAList(&'static str),
    #[error(transparent)]
    Address(#[from] AddressError),
}

impl FileFault {
    pub fn warning(&self, file: &str) -> Diagnostic {
        let mut warning = match self {
            Self::Unreadable(cause) => cause.diagnostic(),
            Self::Syntax(cause) => cause.diagnostic(),
            Self::WrongType(_) => Diagnostic::warning(SUMMARY, self),
        };
        warning.severity = Severity::Warning;
        warning.detail += " The whole file is ignored.";
        warning.at(Place::file(file))
    }
}

impl BlockFault {
    pub fn warning(&self, file: &str) -> Diagnostic {
        Diagnostic::warning(SUMMARY, self).at(Place::file(file))
    }
}
