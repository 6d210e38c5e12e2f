//! What can be wrong with a module or a call.

use crate::format::manifest::ManifestError;
use crate::format::module_lock::{EntryChange, ModuleLockError};
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::module_source::AddressError;
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::version_error::VersionError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ModuleError {
    #[error("In module {key:?}, {cause}.")]
    InvalidSource { key: String, cause: AddressError },
    #[error("{0}.")]
    InvalidFromModule(AddressError),
    #[error("In module {key:?}, {cause}.")]
    InvalidConstraints { key: String, cause: VersionError },
    #[error("Module {0:?} has a version, which only a registry source can have.")]
    VersionWithoutRegistry(String),
    #[error("A test's module must be local or from a registry.")]
    RemoteTestModule,
    #[error(transparent)]
    InvalidManifest(ManifestError),
    #[error(transparent)]
    InvalidLock(ModuleLockError),
    #[error(
        "It would have to {}, but -lockfile=readonly was given.",
        .0.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
    )]
    LockIsReadOnly(Vec<EntryChange>),
    #[error(
        "Its address has a parameter that must be masked, so an archive can name its package only by a module lock."
    )]
    NotExportable,
    #[error("The module lock has {0}, and something else is installed.")]
    NotInstalledAsLocked(String),
    #[error("It is not installed, or was installed from another source or version.")]
    NotInstalled,
    #[error("The call asks for a version, and the manifest does not say which one is installed.")]
    VersionUnrecorded,
    #[error(
        "Its sparse copy needs more files, but its source no longer has the package that the copy was made from."
    )]
    SparseSourceChanged,
    #[error("The sparse copy of module {0:?} lacks files that are needed now.")]
    SparseCopyLacksFiles(String),
    #[error("There is no folder {0}.")]
    NoFolder(String),
    #[error("The path leads outside the package that holds the call.")]
    LeavesPackage,
    #[error("A module cannot be installed under the key {0:?}.")]
    InvalidKey(String),
    #[error(
        "Modules {:?} and {:?} need different packages, but this disk ignores case, so they would share a folder.",
        .0[0], .0[1]
    )]
    SharedFolder([String; 2]),
    #[error(
        "The package has names that differ only in case, and the cache's disk cannot hold both."
    )]
    CacheIgnoresCase,
    #[error("The package has no folder {0:?}.")]
    NoSubdirectory(String),
    #[error("A module calls itself: {} (from {last_source}).", keys.join(" -> "))]
    Cycle {
        keys: Vec<String>,
        last_source: String,
    },
    #[error(
        "The module called as {name:?} configures a provider itself, so it cannot take {argument}."
    )]
    Repeated { name: String, argument: String },
    #[error("This module needs version \"{constraints}\", but {product} is {version}.")]
    EngineVersion {
        constraints: ModuleConstraints,
        product: &'static str,
        version: Box<ModuleVersion>,
    },
    #[error("There is no folder {0}.")]
    NoMockData(String),
    #[error("{0:?} holds characters that a URL path cannot.")]
    InvalidWorkspaceName(String),
}

impl Diagnose for ModuleError {
    fn diagnostic(&self) -> Diagnostic {
        const SOURCE: &str = "Invalid module source";
        const CONSTRAINT: &str = "Invalid version constraint";
        const NOT_FOUND: &str = "Module not found";
        let (summary, hint) = match self {
            Self::InvalidSource { .. } => (
                SOURCE,
                "correct the source; a local folder starts with ./ or ../",
            ),
            Self::InvalidFromModule(_) => (SOURCE, "correct -from-module"),
            Self::RemoteTestModule => (SOURCE, "correct the source"),
            Self::InvalidConstraints { .. } => (CONSTRAINT, "write terms such as \">= 1.2, < 2\""),
            Self::VersionWithoutRegistry(_) => (
                CONSTRAINT,
                "remove the version; a git source takes ?ref= instead",
            ),
            Self::InvalidManifest(_) => (
                "Invalid module manifest",
                "delete it, and run again to install the modules afresh",
            ),
            Self::InvalidLock(cause) => return cause.diagnostic(),
            Self::NotExportable => (
                "The module cannot be exported",
                "run `tfinit modules lock` first",
            ),
            Self::LockIsReadOnly(_) => (
                "The module lock is read-only",
                "run `tfinit modules lock`, and commit the file",
            ),
            Self::SparseSourceChanged => (
                "Module cannot be filled up",
                "run with -upgrade to install the module afresh",
            ),
            Self::NotInstalled | Self::NotInstalledAsLocked(_) | Self::SparseCopyLacksFiles(_) => (
                "Module not installed",
                "run `tfinit init` without -get=false",
            ),
            Self::VersionUnrecorded => (
                "Module version unknown",
                "run with -upgrade to install the module afresh",
            ),
            Self::NoFolder(_) => (
                NOT_FOUND,
                "check the path, which starts from the calling module's folder",
            ),
            Self::LeavesPackage => (NOT_FOUND, "report it to the package's publisher"),
            Self::SharedFolder(_) => ("Names differ only in case", "rename one of the calls"),
            Self::CacheIgnoresCase => (
                "Names differ only in case",
                "set TFINIT_CACHE_DIR to a folder on the root's disk",
            ),
            Self::InvalidKey(_) => ("Invalid name", "rename the call"),
            Self::NoSubdirectory(_) => (
                "Invalid subdirectory",
                "check the part of the source after //",
            ),
            Self::Cycle { .. } => ("Module cycle", "remove one of the calls"),
            Self::Repeated { .. } => (
                "Module cannot be repeated",
                "move the provider block to the root, and pass the provider in",
            ),
            Self::EngineVersion { .. } => (
                "Unsupported engine version",
                "use another engine (TFINIT_ENGINE), or change required_version",
            ),
            Self::NoMockData(_) => ("Mock data not found", "correct the mock_provider's source"),
            Self::InvalidWorkspaceName(_) => ("Invalid workspace name", "correct TF_WORKSPACE"),
        };
        let diagnostic = Diagnostic::error(summary, self).hint(hint);
        match self {
            Self::InvalidSource { cause, .. } => diagnostic.caused_by(cause),
            Self::InvalidConstraints { cause, .. } => diagnostic.caused_by(cause),
            Self::Cycle { last_source, .. } => diagnostic.caused_by(last_source),
            Self::Repeated { argument, .. } => diagnostic.caused_by(argument),
            Self::VersionWithoutRegistry(_) => diagnostic.caused_by("a version"),
            Self::NoFolder(_) => diagnostic.caused_by("no folder"),
            _ => diagnostic,
        }
    }
}
