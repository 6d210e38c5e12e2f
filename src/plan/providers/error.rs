//! Why a provider cannot be had.

use super::mismatch::Mismatch;
use crate::config::cli_config::TemplateError;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::platform_names;
use crate::model::provider::{AddressError, Platform, ProviderAddress};
use crate::model::provider_version::{ProviderConstraints, ProviderVersion};

#[derive(Clone, Debug, thiserror::Error)]
pub enum ProviderError {
    #[error("The lock file selects {} {locked}, but the configuration asks for \"{}\".{}", demand.address.short(), demand.constraints, demand.askers.concat())]
    LockedOutsideConstraints {
        demand: Box<Demand>,
        locked: ProviderVersion,
    },
    #[error("No version of {} fits \"{}\"; the newest is {newest}.{}", demand.address.short(), demand.constraints, demand.askers.concat())]
    NoMatchingVersion {
        demand: Box<Demand>,
        newest: ProviderVersion,
    },
    #[error("{} was not found in any source ({sources}).", address.short())]
    NotFound {
        address: ProviderAddress,
        sources: String,
    },
    #[error("No source has this version for {platform} ({sources}).")]
    Unavailable { platform: Platform, sources: String },
    #[error(transparent)]
    NotAsLocked(#[from] Box<Mismatch>),
    #[error("There is no folder {0}.")]
    NoMirror(String),
    #[error("The OCI mirror has no repository for {}: {cause}.", address.short())]
    NoOciRepository {
        address: ProviderAddress,
        cause: TemplateError,
    },
    #[error("{0} is no folder of plain files.")]
    MirroredFolderIsNoPackage(String),
    #[error("It has no file named {0} at its top.")]
    NoProgram(String),
    #[error("In {typed:?}, {cause}.")]
    InvalidArgument { typed: String, cause: AddressError },
    #[error("The configuration does not require {}.", .0.short())]
    NotRequired(ProviderAddress),
}

/// What a root asks of a provider, for a message.
#[derive(Clone, Debug)]
pub struct Demand {
    pub address: ProviderAddress,
    pub constraints: ProviderConstraints,
    /// A line for each module that has a say, if there are several.
    pub askers: Vec<String>,
}

impl Demand {
    /// The askers are left out, as their paths differ from root to root.
    fn unmet_by(&self, version: &ProviderVersion) -> String {
        format!("{} {version} {}", self.address, self.constraints)
    }
}

impl Diagnose for ProviderError {
    fn diagnostic(&self) -> Diagnostic {
        const UNAVAILABLE: &str = "Provider package not available";
        const INVALID_PACKAGE: &str = "Invalid provider package";
        let (summary, hint) = match self {
            Self::LockedOutsideConstraints { demand, locked } => {
                let hint = format!(
                    "run `tfinit init -upgrade={}` to select another version",
                    demand.address.short()
                );
                return Diagnostic::error(
                    "Locked provider version is outside the constraints",
                    self,
                )
                .hint(hint)
                .caused_by(demand.unmet_by(locked));
            }
            Self::NoMatchingVersion { demand, newest } => {
                return Diagnostic::error("No matching provider version", self)
                    .hint("loosen the constraints so that one version meets them all")
                    .caused_by(demand.unmet_by(newest));
            }
            Self::NotFound { .. } => (
                "Provider not found",
                "check its source in required_providers; each module needs its own entry for a provider outside hashicorp/",
            ),
            Self::Unavailable { platform, .. }
                if *platform != Platform::current()
                    && let Some(meant) = platform_names::meant_by(&platform.to_string()) =>
            {
                return Diagnostic::error(UNAVAILABLE, self).hint(format!("did you mean {meant}?"));
            }
            Self::Unavailable { .. } => (
                UNAVAILABLE,
                "constrain it to a version that is published for the platform, or run with -upgrade",
            ),
            Self::NotAsLocked(mismatch) => return mismatch.diagnostic(),
            Self::NoMirror(_) => (
                "Mirror not found",
                "correct the mirror's path, which starts from the root if it is relative",
            ),
            Self::NoOciRepository { .. } => (
                "Invalid repository template",
                "correct the template, or exclude the provider in the oci_mirror block",
            ),
            Self::MirroredFolderIsNoPackage(_) => (INVALID_PACKAGE, "mend the mirror"),
            Self::NoProgram(_) => (INVALID_PACKAGE, "report it to the provider's publisher"),
            Self::InvalidArgument { .. } | Self::NotRequired(_) => (
                "Invalid provider argument",
                "name a provider that the configuration requires",
            ),
        };
        Diagnostic::error(summary, self).hint(hint)
    }
}
