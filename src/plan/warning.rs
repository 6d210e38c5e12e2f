//! What a user should know of a plan that can be applied.

use crate::format::lock_file;
use crate::model::diagnostic::{Diagnose, Diagnostic, Place};
use crate::model::engine::Flavor;
use crate::model::host::Host;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::source::engine::UnknownToRelease;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Warning {
    /// From a module's summary or the root's variables, already in words.
    #[error(transparent)]
    Finding(Diagnostic),
    #[error("{evidence} asks for {}, which is not on PATH, so {} was followed.", wanted.dialect().product, used.dialect().product)]
    EngineMissing {
        evidence: String,
        wanted: Flavor,
        used: Flavor,
    },
    #[error("No engine was found, so tfinit acts as {0} would.")]
    VersionUnchecked(String),
    #[error(
        "tfinit knows {known}, and this is {engine}. A root that holds something unknown is handed to the engine."
    )]
    NewerEngine { engine: String, known: String },
    #[error("{0} does not apply to what the engine installs in this root by itself.")]
    NotPassedToEngine(&'static str),
    #[error("A block in provider_installation is ignored, as by the engine: {0}.")]
    IgnoredMethod(UnknownToRelease),
    #[error("There is no folder {0}.")]
    NoTestDirectory(String),
    #[error("The engine will use {}.", .0.join(", "))]
    DevelopmentOverrides(Vec<String>),
    #[error("{}: {notice}", address.short())]
    RegistryNotice {
        address: ProviderAddress,
        notice: String,
    },
    #[error("{} keeps version {version}, now from {}, whose hashes differ.", address.short(), address.host)]
    EntryTakenOver {
        address: ProviderAddress,
        version: ProviderVersion,
    },
    #[error("Its providers were from {from}, and are now from {to}, because {} was followed.", engine.dialect().product)]
    LockFileMoved {
        from: Host,
        to: Host,
        engine: Flavor,
    },
    #[error("Its hashes would have changed, but -lockfile=readonly was given.")]
    LockFileNotUpdated,
    /// With why it could not be fetched.
    #[error("{0}")]
    LockedAsInstalled(String),
    #[error("The source of {} vouches for no other platform than this one.", .0.join(", "))]
    IncompleteLockFile(Vec<String>),
    #[error(
        "The project file asks for the hash of {0}, but no source has that package, or -offline was given."
    )]
    PlatformNotLocked(String),
    #[error(
        "Backend settings were given, by -backend-config or the project file, but the root has no backend block."
    )]
    NoBackendBlock,
    #[error(
        "The backend has no {0:?}. init needs it, and is taken to get it from a flag or a variable."
    )]
    PartialBackend(&'static str),
    #[error("tfinit does not implement {0}.")]
    BackendLeftToEngine(String),
    #[error("The configuration no longer needs {}. Only the state can say whether that may leave the lock file, and the backend cannot be asked. {obstacle}", providers.join(", "))]
    UnusedEntriesKept {
        providers: Vec<String>,
        obstacle: String,
    },
}

impl Warning {
    /// Whether it still holds for a root that needs no work. The others are about what one run did or found on `PATH`.
    pub fn is_lasting(&self) -> bool {
        !matches!(
            self,
            Self::EngineMissing { .. }
                | Self::NewerEngine { .. }
                | Self::EntryTakenOver { .. }
                | Self::LockFileMoved { .. }
                | Self::IncompleteLockFile(_)
                | Self::LockedAsInstalled(_)
        )
    }
}

impl Diagnose for Warning {
    fn diagnostic(&self) -> Diagnostic {
        const NAME_THE_ENGINE: &str = "put terraform or tofu on PATH, or set TFINIT_ENGINE";
        let warning = |summary| Diagnostic::warning(summary, self);
        let of_lock_file = |summary| warning(summary).at(Place::file(lock_file::NAME));
        match self {
            Self::Finding(finding) => finding.clone(),
            Self::EngineMissing { .. } => warning("The root's engine is not installed").hint("install it, or choose one with TFINIT_ENGINE"),
            Self::VersionUnchecked(_) => warning("required_version went unchecked").hint(NAME_THE_ENGINE),
            Self::NewerEngine { .. } => warning("The engine is newer than tfinit").hint("update tfinit"),
            Self::NotPassedToEngine(_) => warning("A setting does not reach the engine"),
            Self::IgnoredMethod(_) => warning("Invalid CLI configuration"),
            Self::NoTestDirectory(_) => warning("Test directory not found"),
            Self::DevelopmentOverrides(_) => warning("Provider development overrides are in effect"),
            Self::RegistryNotice { .. } => warning("Notice from the registry"),
            Self::EntryTakenOver { .. } => warning("Lock entry taken over"),
            Self::LockFileMoved { .. } => of_lock_file("The lock file moves to the other registry")
                .hint("if that is the wrong engine, restore the file, and name the right one with TFINIT_ENGINE or a pin file"),
            Self::LockFileNotUpdated => of_lock_file("The lock file was not updated")
                .hint("if the engine now refuses a provider, add this platform with `tfinit providers lock`"),
            Self::IncompleteLockFile(_) => {
                warning("Incomplete lock file information").hint("add others with `tfinit providers lock -platform=OS_ARCH`")
            }
            Self::PlatformNotLocked(_) => of_lock_file("A platform is not locked")
                .hint("run `tfinit providers lock` where the registry can be reached, or choose a version that is published for it"),
            Self::LockedAsInstalled(_) => warning("A module was locked as it is installed, but could not be fetched")
                .hint("if other checkouts cannot get it either, move it with `tfinit init -upgrade=ADDRESS`"),
            Self::NoBackendBlock => warning("Missing backend configuration"),
            Self::PartialBackend(_) => warning("The backend's settings are partial")
                .hint("to have them checked, give them by -backend-config or in tfinit.toml"),
            Self::BackendLeftToEngine(_) => warning("The backend was left to the engine"),
            Self::UnusedEntriesKept { .. } => warning("Unused lock entries were kept")
                .hint("the next init that reaches the backend drops what the state does not need"),
        }
    }
}
