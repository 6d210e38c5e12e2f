//! Measuring, verifying and pruning the cache. Only entries that tfinit could have named are touched.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::cache::Cache;
use super::layout::{Bucket, INDEX};
use super::package::{Package, Verification};
use super::run_folder::{self, RunFolders};
use super::{disk, in_use};
use crate::format::record::{self, Format};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub packages: u64,
    pub results: u64,
    pub bytes: u64,
}

impl Tally {
    fn of<'a>(entries: impl IntoIterator<Item = &'a CacheEntry>) -> Self {
        let mut tally = Self::default();
        for entry in entries {
            tally.packages += u64::from(entry.bucket.holds_packages());
            tally.results += u64::from(entry.bucket == Bucket::Actions);
            tally.bytes += entry.bytes;
        }
        tally
    }
}

#[derive(Clone, Copy)]
pub struct PruneRule {
    pub max_age: Option<Duration>,
    pub max_bytes: Option<u64>,
}

impl PruneRule {
    /// Picks what has been unused for too long, then the least recently used until the rest fits.
    fn select(self, mut entries: Vec<CacheEntry>) -> Vec<CacheEntry> {
        // Results are tiny, and a package is lost without the one that leads to it, so packages go first.
        entries.sort_by_key(|entry| (!entry.bucket.holds_packages(), entry.last_used));
        // No run is active while pruning, so no lock file is in use.
        let is_obsolete = |entry: &CacheEntry| {
            let age = entry.last_used.elapsed().unwrap_or_default();
            entry.bucket == Bucket::Locks || self.max_age.is_some_and(|limit| age >= limit)
        };
        let (mut selected, rest): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_obsolete);
        let mut size = Tally::of(&rest).bytes;
        for entry in rest {
            if self.max_bytes.is_some_and(|limit| size > limit) {
                size -= entry.bytes;
                selected.push(entry);
            }
        }
        selected
    }
}

struct CacheEntry {
    bucket: Bucket,
    key: Digest,
    path: PathBuf,
    bytes: u64,
    last_used: SystemTime,
}

impl CacheEntry {
    /// Returns `None` for a name that tfinit would not have given.
    fn measure(bucket: Bucket, found: &fs::DirEntry) -> Option<Self> {
        let name = found.file_name().into_string().ok()?;
        let key = Digest::from_hex(&name).filter(|key| key.to_string() == name)?;
        let path = found.path();
        let bytes = WalkDir::new(&path)
            .follow_root_links(false)
            .into_iter()
            .filter_map(|found| found.ok()?.metadata().ok())
            .filter(fs::Metadata::is_file)
            .map(|metadata| metadata.len())
            .sum();
        let record = match bucket {
            Bucket::Packages | Bucket::Packs => path.join(INDEX),
            Bucket::Actions | Bucket::Locks => path.clone(),
        };
        let modified = fs::metadata(record).and_then(|metadata| metadata.modified());
        Some(Self {
            bucket,
            key,
            path,
            bytes,
            last_used: modified.unwrap_or(SystemTime::UNIX_EPOCH),
        })
    }

    fn is_whole(&self) -> bool {
        match self.bucket {
            Bucket::Packages | Bucket::Packs => fs::read(self.path.join(INDEX))
                .ok()
                .and_then(|index| Package::from_index(&self.path, self.key, &index))
                .is_some_and(|package| package.is_whole(Verification::Content)),
            Bucket::Actions => fs::read(&self.path)
                .is_ok_and(|bytes| record::decode(Format::ACTION, &bytes) == Some(self.key)),
            Bucket::Locks => true,
        }
    }

    /// A package's index goes first, so that a removal that is cut off leaves a miss.
    fn remove(&self) -> Result<(), FileError> {
        if self.bucket.holds_packages() && !self.path.is_symlink() {
            disk::remove(&self.path.join(INDEX))?;
        }
        disk::remove(&self.path)
    }
}

impl Cache {
    pub fn measure(&self) -> Tally {
        Tally::of(&self.entries())
    }

    /// Hashes everything again. Returns what was checked, and what was damaged and has been removed.
    pub fn verify(&self) -> Result<(Tally, Tally), FileError> {
        let entries = self.entries();
        let suspects = map_in_parallel(&entries, |entry| (!entry.is_whole()).then_some(entry));
        let mut damaged: Vec<_> = suspects.into_iter().flatten().collect();
        if !damaged.is_empty() {
            let _exclusive = in_use::exclude_runs(&self.base, self.waiting)?;
            // Another process may have mended or pruned some meanwhile.
            damaged.retain(|entry| entry.path.exists() && !entry.is_whole());
            damaged.iter().try_for_each(|entry| entry.remove())?;
        }
        Ok((Tally::of(&entries), Tally::of(damaged)))
    }

    /// Removes what `rule` selects, and whatever killed runs have left.
    pub fn prune(&self, rule: PruneRule) -> Result<Tally, FileError> {
        run_folder::sweep_system();
        if !self.base.is_dir() {
            return Ok(Tally::default());
        }
        let _exclusive = in_use::exclude_runs(&self.base, self.waiting)?;
        RunFolders::in_cache(&self.base).sweep();
        let selected = rule.select(self.entries());
        for outcome in map_in_parallel(&selected, CacheEntry::remove) {
            outcome?;
        }
        Ok(Tally::of(&selected))
    }

    /// What `prune` would remove now. It waits for no run.
    pub fn measure_prunable(&self, rule: PruneRule) -> Tally {
        Tally::of(&rule.select(self.entries()))
    }

    fn entries(&self) -> Vec<CacheEntry> {
        let mut entries = Vec::new();
        for bucket in Bucket::ALL {
            let listing = bucket.folder(&self.base).read_dir();
            for found in listing.into_iter().flatten().flatten() {
                entries.extend(CacheEntry::measure(bucket, &found));
            }
        }
        entries
    }
}

/// Works on this thread alone if the system refuses more. Rayon's global pool would panic then.
fn map_in_parallel<'a, T: Send>(
    entries: &'a [CacheEntry],
    work: impl Fn(&'a CacheEntry) -> T + Send + Sync,
) -> Vec<T> {
    match rayon::ThreadPoolBuilder::new().build() {
        Ok(pool) => pool.install(|| entries.par_iter().map(work).collect()),
        Err(_) => entries.iter().map(work).collect(),
    }
}
