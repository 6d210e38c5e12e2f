//! A process's handle on the cache: reading and writing entries, locks, and temporary paths.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use super::case::Case;
use super::disk;
use super::error::NoCacheFolder;
use super::layout::{BASE, Bucket};
use super::lock::{FileLock, Waiting};
use super::run_folder::{self, RunFolders};
use super::scratch::Scratch;
use super::session::Session;
use crate::config::environment::Environment;
use crate::model::diagnostic::Diagnostic;
use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::model::file_name;
use crate::os;

/// An entry's time of last use is only this exact, so that most reads write nothing.
const LAST_USE_PRECISION: Duration = Duration::from_secs(3600);
/// tfinit writes no record of this size, so such a file is damaged and is not loaded.
const MAX_RECORD_BYTES: u64 = 1 << 30;

pub struct Cache {
    pub(super) base: PathBuf,
    /// The session begins on first need, so a run that finds every stamp fresh creates nothing.
    session: OnceLock<Result<Session, FileError>>,
    pub waiting: Waiting,
}

impl Cache {
    /// `TFINIT_CACHE_DIR`, or `tfinit` in the platform's cache folder.
    pub fn location(
        environment: &Environment,
        started_in: &Path,
    ) -> Result<PathBuf, NoCacheFolder> {
        if let Some(folder) = environment.get("TFINIT_CACHE_DIR") {
            return Ok(started_in.join(file_name::to_path(folder)));
        }
        let caches = match os::SYSTEM {
            os::System::Windows => environment.get("LOCALAPPDATA").map(PathBuf::from),
            os::System::MacOs => environment.home().map(|home| home.join("Library/Caches")),
            os::System::Linux => environment.xdg("XDG_CACHE_HOME", ".cache"),
        };
        Ok(started_in.join(caches.ok_or(NoCacheFolder)?).join("tfinit"))
    }

    pub fn new(location: &Path, waiting: Waiting) -> Self {
        Self {
            base: location.join(BASE),
            session: OnceLock::new(),
            waiting,
        }
    }

    pub fn case(&self) -> Case {
        Case::of_folder(&self.base)
    }

    fn session(&self) -> Result<&Session, FileError> {
        self.session
            .get_or_init(|| Session::begin(&self.base, self.waiting))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn session_if_begun(&self) -> Option<&Session> {
        self.session.get()?.as_ref().ok()
    }

    /// Keeps pruning out until `leave`. Returns a warning if the cache can only be read.
    pub fn enter(&self) -> Result<Option<Diagnostic>, FileError> {
        let Some(cause) = self.session()?.read_only_cause() else {
            return Ok(None);
        };
        let warning = Diagnostic::warning(
            "The cache cannot be written",
            format!("{cause} Downloads are kept for this run only."),
        );
        let hint = "set TFINIT_CACHE_DIR to a folder that can be written";
        Ok(Some(warning.hint(hint)))
    }

    /// Removes this run's temporary files. If the run is killed first, the next one removes them.
    pub fn leave(&self) {
        if let Some(session) = self.session_if_begun() {
            session.end();
        }
    }

    /// Removes the temporary files of killed runs, as `enter` does, and creates nothing.
    pub fn sweep_runs(&self) {
        run_folder::sweep_system();
        RunFolders::in_cache(&self.base).sweep();
    }

    /// The folders to look for an entry in. A read-only cache has a temporary one in front of it.
    pub(super) fn bases(&self) -> impl Iterator<Item = &Path> {
        let overlay = self.session_if_begun().and_then(Session::overlay);
        overlay.into_iter().chain([self.base.as_path()])
    }

    /// Where this run stores the entry for `key`.
    pub(super) fn path_to_write(&self, bucket: Bucket, key: Digest) -> Result<PathBuf, FileError> {
        let base = self.session()?.overlay().unwrap_or(&self.base);
        Ok(bucket.entry(base, key))
    }

    pub fn read(&self, bucket: Bucket, key: Digest) -> Option<Vec<u8>> {
        self.bases()
            .find_map(|base| read_and_mark_used(&bucket.entry(base, key)))
    }

    pub fn write(&self, bucket: Bucket, key: Digest, bytes: &[u8]) -> Result<(), FileError> {
        let temporary = self.scratch()?;
        disk::write(temporary.path(), bytes, 0o666)?;
        temporary.rename_to(&self.path_to_write(bucket, key)?)
    }

    /// Keeps other processes from doing the work that `key` names, and waits if one is doing it.
    ///
    /// The holder must not wait for a task, because that task may need the thread that waits here.
    pub fn lock(&self, key: Digest, subject: &str) -> Result<FileLock, FileError> {
        let path = self.path_to_write(Bucket::Locks, key)?;
        FileLock::open(&path)?.exclusive(subject, self.waiting)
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

/// Reads a record and renews its modification time, which pruning takes for its last use.
pub(super) fn read_and_mark_used(path: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    let metadata = file.metadata().ok()?;
    if metadata.len() >= MAX_RECORD_BYTES {
        return None;
    }
    let age = metadata.modified().ok()?.elapsed().unwrap_or_default();
    if age > LAST_USE_PRECISION {
        let _ = disk::set_modified(path, SystemTime::now());
    }
    let mut bytes = vec![0; metadata.len() as usize];
    file.read_exact(&mut bytes).ok()?;
    Some(bytes)
}
