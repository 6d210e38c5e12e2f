//! The findings about a root's lock files, in types and in words.

use serde::Serialize;

use crate::format::lock_file;
use crate::format::module_lock::{self, EntryChange};
use crate::model::content_id::ContentId;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::provider::{Platform, ProviderAddress};
use crate::model::provider_version::ProviderVersion;
use crate::plan::modules::MovedTag;

/// Scripts go by these names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    InitFails,
    LockFile,
    Platform,
    SharedState,
    MovedTag,
    /// A question that the check needs went unanswered. A gate must not pass then.
    Unchecked,
}

/// No text names a root, so that roots with one finding share one message.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Finding {
    #[error("init would create {0}.")]
    NoLockFile(&'static str),
    #[error("init would add {}.", .0.short())]
    ProviderAdded(ProviderAddress),
    #[error("init would drop {}.", .0.short())]
    ProviderDropped(ProviderAddress),
    #[error("init would change the hashes of {} {}, as on {}.", .0.short(), .1, Platform::current())]
    HashesChanged(ProviderAddress, ProviderVersion),
    #[error("{} {version} has no h1: hash for {platforms}.", address.short())]
    PlatformMissing {
        address: ProviderAddress,
        version: ProviderVersion,
        platforms: String,
    },
    #[error("init would {0}.")]
    ModuleChanged(Box<EntryChange>),
    #[error("{package} is locked at {locked}, but {}.", now.as_ref().map_or("its tag is gone".to_owned(), |now| format!("now leads to {now}")))]
    TagMoved {
        key: String,
        /// The masked source, with the registry's version if it has one.
        package: String,
        locked: ContentId,
        now: Option<ContentId>,
    },
}

impl From<MovedTag> for Finding {
    fn from(MovedTag { key, call, now }: MovedTag) -> Self {
        let package = match &call.entry.version {
            Some(version) => format!("{} {version}", call.source),
            None => call.source.to_string(),
        };
        Self::TagMoved {
            key,
            package,
            locked: call.entry.content,
            now,
        }
    }
}

impl Finding {
    pub fn kind(&self) -> FindingKind {
        match self {
            Self::NoLockFile(_)
            | Self::ProviderAdded(_)
            | Self::ProviderDropped(_)
            | Self::HashesChanged(..)
            | Self::ModuleChanged(_) => FindingKind::LockFile,
            Self::TagMoved { .. } => FindingKind::MovedTag,
            Self::PlatformMissing { .. } => FindingKind::Platform,
        }
    }

    /// The lock file that it is about, and the label of its entry. `None` if there is no file to point at.
    pub(super) fn entry(&self) -> Option<(&'static str, String)> {
        match self {
            Self::NoLockFile(_) => None,
            Self::ModuleChanged(change) => Some((module_lock::NAME, change.key.clone())),
            Self::TagMoved { key, .. } => Some((module_lock::NAME, key.clone())),
            Self::ProviderAdded(address)
            | Self::ProviderDropped(address)
            | Self::HashesChanged(address, _)
            | Self::PlatformMissing { address, .. } => Some((lock_file::NAME, address.to_string())),
        }
    }
}

impl Diagnose for Finding {
    fn diagnostic(&self) -> Diagnostic {
        const RUN_INIT: &str = "run `tfinit init -recursive`, and commit the file";
        let (summary, hint) = match self {
            Self::NoLockFile(_) => ("A lock file is missing", RUN_INIT),
            Self::ProviderAdded(_)
            | Self::ProviderDropped(_)
            | Self::HashesChanged(..)
            | Self::ModuleChanged(_) => ("A lock file is out of date", RUN_INIT),
            Self::TagMoved { .. } => (
                "A locked tag has moved",
                "init keeps to what is locked; find out why the tag moved, and only then follow it with `tfinit init -upgrade=ADDRESS`",
            ),
            Self::PlatformMissing { .. } => (
                "A platform is not locked",
                "run `tfinit providers lock -recursive`, with any -platform that was given here, and commit the file",
            ),
        };
        Diagnostic::error(summary, self).hint(hint)
    }
}
