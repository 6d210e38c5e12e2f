//! Why a query has no answer.

use crate::format::state::StateError;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::model::limits::LimitExceeded;
use crate::model::module_source::RegistryPackage;
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::oci_address::OciAddressError;
use crate::model::package_hash::PackageHash;
use crate::model::secret_url::SecretUrl;
use crate::scheduler::SchedulerError;
use crate::source::archive::SingleCompressedFile;
use crate::source::checksums::ChecksumError;
use crate::source::credentials::CredentialsError;
use crate::source::engine::EngineError;
use crate::source::export_archive::ExportArchiveError;
use crate::source::git::GitError;
use crate::source::http::HttpError;
use crate::source::mercurial::MercurialError;
use crate::source::object_store::ObjectStoreError;
use crate::source::oci::OciError;
use crate::source::registry::RegistryError;
use crate::source::retry::Offline;
use crate::store::error::PackageError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum QueryError {
    #[error(transparent)]
    Scheduler(#[from] SchedulerError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    #[error(transparent)]
    Package(#[from] PackageError),
    #[error(transparent)]
    Offline(#[from] Offline),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    Registry(#[from] RegistryError),
    #[error(transparent)]
    Credentials(#[from] CredentialsError),
    #[error(transparent)]
    Checksum(#[from] ChecksumError),
    #[error(transparent)]
    ArchiveFormat(#[from] SingleCompressedFile),
    #[error(transparent)]
    ObjectStore(#[from] ObjectStoreError),
    #[error(transparent)]
    Oci(#[from] OciError),
    #[error(transparent)]
    OciAddress(#[from] OciAddressError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Mercurial(#[from] MercurialError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error(transparent)]
    State(#[from] StateError),
    #[error(transparent)]
    Module(#[from] ModuleFetchError),
    #[error(transparent)]
    ExportArchive(#[from] ExportArchiveError),
    #[error("The zip matches none of the hashes in the mirror's index.\nfound:  {found}\nlisted: {}", listed.join(", "))]
    NotAsMirrorLists {
        found: PackageHash,
        listed: Vec<String>,
    },
    #[error("The lock file does not have zh:{0}, which the mirror offers.")]
    LayerNotLocked(Digest),
    #[error("It no longer holds what was read a moment ago.")]
    ChangedMeanwhile,
    #[error("The store no longer has the package.")]
    NotStored,
}

impl Diagnose for QueryError {
    fn diagnostic(&self) -> Diagnostic {
        let own = |summary, hint| Diagnostic::error(summary, self).hint(hint);
        match self {
            Self::Scheduler(cause) => cause.diagnostic(),
            Self::File(cause) => cause.diagnostic(),
            Self::Limit(cause) => cause.diagnostic(),
            Self::Package(cause) => cause.diagnostic(),
            Self::Offline(cause) => cause.diagnostic(),
            Self::Http(cause) => cause.diagnostic(),
            Self::Registry(cause) => cause.diagnostic(),
            Self::Credentials(cause) => cause.diagnostic(),
            Self::Checksum(cause) => cause.diagnostic(),
            Self::ArchiveFormat(cause) => cause.diagnostic(),
            Self::ObjectStore(cause) => cause.diagnostic(),
            Self::Oci(cause) => cause.diagnostic(),
            Self::OciAddress(cause) => cause.diagnostic(),
            Self::Git(cause) => cause.diagnostic(),
            Self::Mercurial(cause) => cause.diagnostic(),
            Self::Engine(cause) => cause.diagnostic(),
            Self::State(cause) => cause.diagnostic(),
            Self::Module(cause) => cause.diagnostic(),
            Self::ExportArchive(cause) => cause.diagnostic(),
            Self::NotAsMirrorLists { .. } | Self::LayerNotLocked(_) => own(
                "Checksum mismatch",
                "do not trust the zip; ask whoever runs the mirror why it differs",
            ),
            Self::ChangedMeanwhile => own("A file changed during the run", "run the command again"),
            Self::NotStored => own("Package not found", "run with -upgrade to fetch it again"),
        }
    }
}

/// What is wrong with a module's source, as opposed to the way there.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ModuleFetchError {
    #[error("Only OpenTofu 1.10 and later install modules from OCI registries.")]
    EngineWithoutOci,
    #[error("There is no way to fetch {0:?} addresses.")]
    UnknownGetter(String),
    #[error("{0} is no folder.")]
    NoFolder(String),
    #[error("Only an archive can have a checksum.")]
    ChecksumWithoutArchive,
    #[error("It is none of md5, sha1, sha256 and sha512 in hex.")]
    MalformedChecksum,
    #[error("The list has no checksum for {0}.")]
    ChecksumNotListed(String),
    #[error("The pattern {0:?} is malformed.")]
    MalformedPattern(String),
    #[error("The pattern {0:?} matches nothing.")]
    PatternMatchesNothing(String),
    #[error("The pattern {0:?} matches more than one entry.")]
    PatternMatchesMany(String),
    #[error("The package has no folder {0:?} inside it.")]
    NoSubdirectory(String),
    #[error(
        "No version of {package} fits \"{constraints}\". The newest release is {}.",
        newest.as_ref().map_or("none".to_owned(), ToString::to_string)
    )]
    NoMatchingVersion {
        package: RegistryPackage,
        constraints: ModuleConstraints,
        newest: Option<Box<ModuleVersion>>,
    },
    #[error("The module lock has {locked}, but the source now leads to {found}.")]
    NotAsLocked { locked: String, found: String },
    #[error(
        "The module lock has commit {locked}, which {url} does not have. The source now leads to {}.",
        now.as_ref().map_or("no commit".to_owned(), |now| format!("commit {now}"))
    )]
    LockedCommitGone {
        url: SecretUrl,
        locked: String,
        now: Option<String>,
    },
}

impl Diagnose for ModuleFetchError {
    fn diagnostic(&self) -> Diagnostic {
        let (summary, hint) = match self {
            Self::EngineWithoutOci => (
                "Source not supported",
                "make such a release this root's engine, as with TFINIT_ENGINE=tofu",
            ),
            Self::UnknownGetter(_) => (
                "Source not supported",
                "use git, hg, http, https, s3, gcs, oci, a registry or a path",
            ),
            Self::NoFolder(_) => ("Module not found", "check the module's source"),
            Self::ChecksumWithoutArchive | Self::MalformedChecksum | Self::ChecksumNotListed(_) => {
                (
                    "Invalid checksum",
                    "write checksum=sha256:HEX, or file:URL for a list, on an archive's address",
                )
            }
            Self::MalformedPattern(_)
            | Self::PatternMatchesNothing(_)
            | Self::PatternMatchesMany(_) => (
                "Invalid subdirectory",
                "it must match exactly one folder of the package",
            ),
            Self::NoSubdirectory(_) => (
                "Invalid subdirectory",
                "check the part of the source after //",
            ),
            Self::NotAsLocked { .. } => (
                "The module is not the locked one",
                "do not use the package until its publisher has said why it changed",
            ),
            Self::LockedCommitGone { .. } => (
                "The locked commit cannot be had",
                "ask the repository's owner to restore it, or review the new commit before you move the lock",
            ),
            Self::NoMatchingVersion { .. } => (
                "No matching module version",
                "change the call's version; a prerelease must be named exactly",
            ),
        };
        Diagnostic::error(summary, self).hint(hint)
    }
}
