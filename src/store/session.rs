//! One run's hold on the cache: its temporary files, and the locks that show it is alive.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::layout::{Bucket, IN_USE, TEMPORARY};
use super::lock::{FileLock, Waiting};
use super::run_folder::{self, Purpose, RunFolder, RunFolders};
use super::scratch::Scratch;
use super::{disk, in_use};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::model::sync;

/// A staged path is named `.tfinit-CACHE-RUN-NUMBER`.
pub const STAGING_PREFIX: &str = ".tfinit-";
/// Whether a run with another cache is alive cannot be known, so its leftovers are kept this long.
const FOREIGN_STAGING_AGE: Duration = Duration::from_secs(6 * 3600);

pub struct Session {
    /// Set if the cache cannot be written. New entries then go to `folder`.
    read_only_cause: Option<FileError>,
    /// Where this run and those like it keep their folders.
    runs: RunFolders,
    /// Runs that share this id can see each other's locks in `runs`.
    cache_id: String,
    run_id: String,
    folder: PathBuf,
    next_number: AtomicU64,
    /// `None` once the session has ended.
    held: Mutex<Option<Held>>,
}

/// Fields drop in order, so the folder is gone before pruning may start.
struct Held {
    _folder: RunFolder,
    _in_use: Option<FileLock>,
}

impl Session {
    pub fn begin(base: &Path, waiting: Waiting) -> Result<Self, FileError> {
        run_folder::sweep_system();
        Self::begin_writable(base, waiting)
            .or_else(|cause| Self::begin_read_only(base, waiting, cause))
    }

    fn begin_writable(base: &Path, waiting: Waiting) -> Result<Self, FileError> {
        create_layout(base)?;
        let in_use = in_use::share(base, FileLock::open(&base.join(IN_USE))?, waiting)?;
        let runs = RunFolders::in_cache(base);
        runs.sweep();
        let folder = runs.create()?;
        Ok(Self::new(base, runs, folder, Some(in_use)))
    }

    fn begin_read_only(base: &Path, waiting: Waiting, cause: FileError) -> Result<Self, FileError> {
        // Another user may still prune the cache that this run reads.
        let in_use = FileLock::open_existing(&base.join(IN_USE))
            .and_then(|lock| in_use::share(base, lock, waiting).ok());
        let runs = RunFolders::in_system(Purpose::Cache);
        let folder = runs.create()?;
        for bucket in Bucket::ALL {
            disk::create_folder(&bucket.folder(folder.path()))?;
        }
        Ok(Self {
            read_only_cause: Some(cause),
            ..Self::new(&runs.parent.clone(), runs, folder, in_use)
        })
    }

    fn new(cache: &Path, runs: RunFolders, folder: RunFolder, in_use: Option<FileLock>) -> Self {
        Self {
            read_only_cause: None,
            runs,
            cache_id: format!("{:.8}", Digest::of(cache.as_os_str().as_encoded_bytes())),
            run_id: folder.id.clone(),
            folder: folder.path().to_owned(),
            next_number: AtomicU64::new(0),
            held: Mutex::new(Some(Held {
                _folder: folder,
                _in_use: in_use,
            })),
        }
    }

    pub fn end(&self) {
        *sync::lock(&self.held) = None;
    }

    pub fn read_only_cause(&self) -> Option<&FileError> {
        self.read_only_cause.as_ref()
    }

    /// The folder that takes this run's entries, if the cache cannot.
    pub fn overlay(&self) -> Option<&Path> {
        self.read_only_cause.as_ref().map(|_| self.folder.as_path())
    }

    fn take_number(&self) -> u64 {
        self.next_number.fetch_add(1, Ordering::Relaxed)
    }

    pub fn scratch(&self) -> Scratch {
        Scratch::at(self.folder.join(self.take_number().to_string()))
    }

    pub fn staging(&self, folder: &Path) -> Scratch {
        let Self {
            cache_id, run_id, ..
        } = self;
        let number = self.take_number();
        Scratch::at(folder.join(format!("{STAGING_PREFIX}{cache_id}-{run_id}-{number}")))
    }

    pub fn sweep_staging(&self, folder: &Path) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if self.is_abandoned(&entry) {
                // It is renamed before it is removed. If its owner lives after all, that owner then
                // fails, and cannot install half a folder.
                let doomed = self.staging(folder);
                let _ = disk::rename(&entry.path(), doomed.path());
            }
        }
    }

    /// Whether `entry` was staged by a run that is over.
    fn is_abandoned(&self, entry: &DirEntry) -> bool {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let Some(ids) = name.strip_prefix(STAGING_PREFIX) else {
            return false;
        };
        let [cache_id, run_id, _number] = ids.split('-').collect::<Vec<_>>()[..] else {
            return false;
        };
        if run_id == self.run_id {
            return false;
        }
        if cache_id == self.cache_id {
            return self.runs.has_ended(run_id);
        }
        let modified = entry.metadata().and_then(|found| found.modified());
        modified.is_ok_and(|time| time.elapsed().unwrap_or_default() > FOREIGN_STAGING_AGE)
    }
}

fn create_layout(base: &Path) -> Result<(), FileError> {
    let buckets = Bucket::ALL.map(|bucket| bucket.folder(base));
    for folder in buckets.into_iter().chain([base.join(TEMPORARY)]) {
        if !folder.is_dir() {
            disk::create_folders(&folder)?;
            // CI systems like the cache inside the checkout, where it must not show as a change.
            let _ = disk::write(&base.join(".gitignore"), b"*\n", 0o666);
        }
    }
    Ok(())
}
