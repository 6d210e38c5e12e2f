//! The cache folder, the packages in it, and how they reach a root. `docs/cache.md` has the layout.

pub mod builder;
pub mod disk;
pub mod error;
#[cfg(feature = "internals")]
mod faults;
pub mod lock;
pub mod maintenance;
pub mod observation;
pub mod package;
pub mod placement;
mod session;
pub mod stream;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use self::lock::{FileLock, Waiting};
pub use self::session::Scratch;
use self::session::Session;
use crate::config::environment::Environment;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;

/// The one folder that tfinit makes in the cache. Its number is the layout's version.
const LAYOUT: &str = "tfinit-v1";

/// Each entry of a bucket is named by a digest.
#[derive(Clone, Copy, PartialEq)]
pub enum Bucket {
    Actions,
    Packages,
    Locks,
}

impl Bucket {
    const ALL: [Self; 3] = [Self::Actions, Self::Packages, Self::Locks];

    fn folder(self, base: &Path) -> PathBuf {
        base.join(match self {
            Self::Actions => "actions",
            Self::Packages => "packages",
            Self::Locks => "locks",
        })
    }

    fn entry(self, base: &Path, key: Digest) -> PathBuf {
        self.folder(base).join(key.to_string())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("There is no home folder to keep the cache in.")]
pub struct NoCacheFolder;

impl Diagnose for NoCacheFolder {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("No cache folder", self).hint("set TFINIT_CACHE_DIR")
    }
}

pub struct Cache {
    base: PathBuf,
    /// Begun on first need: a run that finds every stamp fresh creates nothing.
    session: OnceLock<Result<Session, FileError>>,
    pub waiting: Waiting,
}

impl Cache {
    /// `TFINIT_CACHE_DIR`, or `tfinit` in the platform's cache folder.
    pub fn location(
        environment: &Environment,
        started_in: &Path,
    ) -> Result<PathBuf, NoCacheFolder> {
        let platform = || match std::env::consts::OS {
            "windows" => environment.get("LOCALAPPDATA").map(PathBuf::from),
            "macos" => Some(environment.home()?.join("Library/Caches")),
            _ => environment.xdg("XDG_CACHE_HOME", ".cache"),
        };
        let folder = environment
            .get("TFINIT_CACHE_DIR")
            .map(PathBuf::from)
            .or_else(|| Some(platform()?.join("tfinit")));
        Ok(started_in.join(folder.ok_or(NoCacheFolder)?))
    }

    pub fn new(location: &Path, waiting: Waiting) -> Self {
        Self {
            base: location.join(LAYOUT),
            session: OnceLock::new(),
            waiting,
        }
    }

    fn session(&self) -> Result<&Session, FileError> {
        self.session
            .get_or_init(|| Session::begin(&self.base, self.waiting))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Keeps pruning out until `leave`. Gives a warning if the cache can only be read.
    pub fn enter(&self) -> Result<Option<Diagnostic>, FileError> {
        self.session().map(|session| session.read_only.clone())
    }

    /// Removes this run's temporary files. What a killed run leaves, a later one removes.
    pub fn leave(&self) {
        if let Some(Ok(session)) = self.session.get() {
            session.end();
        }
    }

    /// Where entries may be: a read-only cache has a temporary one in front of it.
    fn bases(&self) -> impl Iterator<Item = &Path> {
        let overlay = self
            .session
            .get()
            .and_then(|session| session.as_ref().ok())
            .filter(|session| session.read_only.is_some());
        overlay
            .map(|session| session.base.as_path())
            .into_iter()
            .chain([self.base.as_path()])
    }

    pub fn read(&self, bucket: Bucket, key: Digest) -> Option<Vec<u8>> {
        self.bases()
            .find_map(|base| read_and_mark_used(&bucket.entry(base, key)))
    }

    pub fn write(&self, bucket: Bucket, key: Digest, bytes: &[u8]) -> Result<(), FileError> {
        let (session, temporary) = (self.session()?, self.scratch()?);
        disk::write(temporary.path(), bytes, 0o666)?;
        temporary.rename_to(&bucket.entry(&session.base, key))
    }

    /// Keeps other processes from doing the work that `key` names. A holder must not wait for a task.
    pub fn lock(&self, key: Digest, subject: &str) -> Result<FileLock, FileError> {
        FileLock::open(&Bucket::Locks.entry(&self.session()?.base, key))?
            .exclusive(subject, self.waiting)
    }

    /// An unused path on the cache's filesystem.
    pub fn scratch(&self) -> Result<Scratch, FileError> {
        self.session().map(Session::scratch)
    }

    /// An unused path in `folder`, named so that `sweep` can tell when its run is over.
    pub fn staging(&self, folder: &Path) -> Result<Scratch, FileError> {
        self.session().map(|session| session.staging(folder))
    }

    /// Removes what killed runs have staged in `folder`.
    pub fn sweep(&self, folder: &Path) {
        if let Ok(session) = self.session() {
            session.sweep_staging(folder);
        }
    }
}

/// An entry's modification time is its last use, to the hour, which is what pruning goes by.
fn read_and_mark_used(path: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    let metadata = file.metadata().ok()?;
    if metadata
        .modified()
        .ok()?
        .elapsed()
        .is_ok_and(|age| age > Duration::from_secs(3600))
    {
        let _ = disk::set_modified(path, SystemTime::now());
    }
    let mut bytes = vec![
        0;
        usize::try_from(metadata.len())
            .ok()
            .filter(|&size| size < 1 << 30)?
    ];
    file.read_exact(&mut bytes).ok().map(|()| bytes)
}
