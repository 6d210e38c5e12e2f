//! One run's hold on the cache: its temporary files, and the locks that show it is alive.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::lock::{FileLock, Waiting};
use super::{Bucket, disk};
use crate::model::diagnostic::Diagnostic;
use crate::model::digest::Digest;
use crate::model::file_error::{FileError, IoContext};

/// Every run holds this file shared, and pruning holds it exclusively.
pub(super) const IN_USE: &str = "in-use.lock";
const TEMPORARY: &str = "tmp";
const STAGING_PREFIX: &str = ".tfinit-";
/// Whether a run with another cache is alive cannot be known, so its leftovers get this long.
const FOREIGN_STAGING_AGE: Duration = Duration::from_secs(6 * 3600);

pub(super) struct Session {
    /// Where entries are written.
    pub base: PathBuf,
    pub read_only: Option<Diagnostic>,
    cache_id: String,
    run_id: String,
    next: AtomicU64,
    locks: Mutex<Vec<FileLock>>,
}

impl Session {
    pub fn begin(base: &Path, waiting: Waiting) -> Result<Self, FileError> {
        Self::begin_in(base, waiting).or_else(|refusal| {
            let in_use = FileLock::open_existing(&base.join(IN_USE))
                .and_then(|lock| lock.shared("the cache to be pruned", waiting).ok());
            let overlay = tempfile::Builder::new()
                .prefix("tfinit-")
                .tempdir()
                .context("create a folder in", &std::env::temp_dir())?;
            let mut session = Self::begin_in(overlay.path(), waiting)?;
            if let Ok(locks) = session.locks.get_mut() {
                locks.extend(in_use);
            }
            let warning = Diagnostic::warning(
                "The cache cannot be written",
                format!("{refusal} Downloads are kept for this run only."),
            );
            session.read_only =
                Some(warning.hint("set TFINIT_CACHE_DIR to a folder that can be written"));
            let _ = overlay.keep();
            Ok(session)
        })
    }

    fn begin_in(base: &Path, waiting: Waiting) -> Result<Self, FileError> {
        let temporary = base.join(TEMPORARY);
        for folder in Bucket::ALL
            .map(|bucket| bucket.folder(base))
            .iter()
            .chain([&temporary])
            .filter(|folder| !folder.is_dir())
        {
            disk::create_folders(folder)?;
            // A cache inside a checkout, as CI systems like it, must not show as a change.
            let _ = disk::write(&base.join(".gitignore"), b"*\n", 0o666);
        }
        let in_use =
            FileLock::open(&base.join(IN_USE))?.shared("the cache to be pruned", waiting)?;
        sweep_runs(base);
        // The lock comes before the folder, so a folder with a free lock is always a dead run's.
        let (run_id, alive) = loop {
            let run_id = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
            let path = temporary.join(format!("{run_id}.lock"));
            let lock = FileLock::open(&path)?.exclusive("", |_| ())?;
            // Between its making and its locking, another run may have swept it.
            if path.exists() {
                break (run_id, lock);
            }
        };
        disk::create_folder(&temporary.join(&run_id))?;
        let cache_id = format!("{:.8}", Digest::of(base.as_os_str().as_encoded_bytes()));
        Ok(Self {
            base: base.to_owned(),
            read_only: None,
            cache_id,
            run_id,
            next: AtomicU64::new(0),
            locks: Mutex::new(vec![in_use, alive]),
        })
    }

    pub fn end(&self) {
        let folder = self.base.join(TEMPORARY).join(&self.run_id);
        if disk::remove(if self.read_only.is_some() {
            &self.base
        } else {
            &folder
        })
        .is_ok()
        {
            let _ = disk::remove(&folder.with_extension("lock"));
        }
        if let Ok(mut locks) = self.locks.lock() {
            locks.clear();
        }
    }

    pub fn scratch(&self) -> Scratch {
        Scratch(Some(
            self.base
                .join(TEMPORARY)
                .join(&self.run_id)
                .join(self.next.fetch_add(1, Ordering::Relaxed).to_string()),
        ))
    }

    pub fn staging(&self, folder: &Path) -> Scratch {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        Scratch(Some(folder.join(format!(
            "{STAGING_PREFIX}{}-{}-{number}",
            self.cache_id, self.run_id
        ))))
    }

    pub fn sweep_staging(&self, folder: &Path) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            let Some(ids) = name
                .to_str()
                .and_then(|name| name.strip_prefix(STAGING_PREFIX))
            else {
                continue;
            };
            let is_over = match ids.split('-').collect::<Vec<_>>()[..] {
                [_, run_id, _] if run_id == self.run_id => false,
                [cache_id, run_id, _] if cache_id == self.cache_id => has_ended(&self.base, run_id),
                [_, _, _] => entry
                    .metadata()
                    .and_then(|found| found.modified())
                    .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > FOREIGN_STAGING_AGE)),
                _ => false,
            };
            if is_over {
                // Renamed first: an owner that lives after all then fails, and cannot install half a folder.
                let _ = disk::rename(&entry.path(), self.staging(folder).path());
            }
        }
    }
}

fn has_ended(base: &Path, run_id: &str) -> bool {
    let path = base.join(TEMPORARY).join(format!("{run_id}.lock"));
    FileLock::open_existing(&path).map_or_else(|| !path.exists(), |lock| lock.try_shared())
}

/// Removes the temporary folders of runs that were killed.
pub(super) fn sweep_runs(base: &Path) {
    for entry in base
        .join(TEMPORARY)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name();
        let Some(run_id) = name.to_str().map(|name| name.trim_end_matches(".lock")) else {
            continue;
        };
        let (folder, lock_path) = (
            entry.path().with_extension(""),
            entry.path().with_extension("lock"),
        );
        let lock = FileLock::open_existing(&lock_path);
        let is_dead = lock
            .as_ref()
            .map_or_else(|| !lock_path.exists(), FileLock::try_shared);
        if is_dead && run_id.len() == 16 && run_id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let _ = disk::remove(&folder).and_then(|()| disk::remove(&lock_path));
        }
    }
}

/// A temporary path. Whatever is there is removed on drop, unless it has been renamed into place.
pub struct Scratch(Option<PathBuf>);

impl Scratch {
    pub fn at(path: PathBuf) -> Self {
        Self(Some(path))
    }

    pub fn path(&self) -> &Path {
        self.0.as_deref().unwrap_or(Path::new(""))
    }

    pub fn rename_to(mut self, target: &Path) -> Result<(), FileError> {
        disk::rename(self.path(), target)?;
        self.0 = None;
        Ok(())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            let _ = disk::remove(path);
        }
    }
}
