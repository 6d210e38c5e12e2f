//! Measuring, verifying and pruning the cache. Only entries that tfinit could have named are ever touched.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::lock::FileLock;
use super::package::{INDEX, Package, Scrutiny};
use super::session::{IN_USE, sweep_runs};
use super::{Bucket, Cache, disk};
use crate::format::record::{self, Format};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub packages: u64,
    pub results: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy)]
pub struct PruneRule {
    pub max_age: Option<Duration>,
    pub max_bytes: Option<u64>,
}

struct Item {
    bucket: Bucket,
    key: Digest,
    path: PathBuf,
    bytes: u64,
    last_used: SystemTime,
}

impl Item {
    fn is_whole(&self) -> bool {
        match self.bucket {
            Bucket::Packages => fs::read(self.path.join(INDEX))
                .ok()
                .and_then(|index| Package::from_index(&self.path, self.key, &index))
                .is_some_and(|package| package.is_whole(Scrutiny::Content)),
            Bucket::Actions => fs::read(&self.path)
                .is_ok_and(|bytes| record::decode(Format::ACTION, &bytes) == Some(self.key)),
            Bucket::Locks => true,
        }
    }
}

fn tally<'a>(items: impl IntoIterator<Item = &'a Item>) -> Tally {
    items.into_iter().fold(Tally::default(), |sum, item| Tally {
        packages: sum.packages + u64::from(item.bucket == Bucket::Packages),
        results: sum.results + u64::from(item.bucket == Bucket::Actions),
        bytes: sum.bytes + item.bytes,
    })
}

impl Cache {
    pub fn measure(&self) -> Tally {
        tally(&self.items())
    }

    /// Hashes everything again. Gives what was checked, and what was damaged and has been removed.
    pub fn verify(&self) -> Result<(Tally, Tally), FileError> {
        let items = self.items();
        let mut damaged: Vec<&Item> = items.par_iter().filter(|item| !item.is_whole()).collect();
        if !damaged.is_empty() {
            let _alone = self.exclude_runs()?;
            // A run may have mended or pruned some meanwhile.
            damaged.retain(|item| item.path.exists() && !item.is_whole());
            damaged.iter().try_for_each(|item| remove(item))?;
        }
        Ok((tally(&items), tally(damaged)))
    }

    /// Removes what has been unused for too long, then the least recently used until the rest fits.
    pub fn prune(&self, rule: PruneRule) -> Result<Tally, FileError> {
        if !self.base.is_dir() {
            return Ok(Tally::default());
        }
        let _alone = self.exclude_runs()?;
        sweep_runs(&self.base);
        let mut items = self.items();
        // Results are tiny, and a package is lost without the one that leads to it, so packages go first.
        items.sort_by_key(|item| (item.bucket != Bucket::Packages, item.last_used));
        let is_old = |item: &Item| {
            rule.max_age
                .is_some_and(|limit| item.last_used.elapsed().unwrap_or_default() >= limit)
        };
        let (mut removed, kept): (Vec<_>, Vec<_>) = items
            .iter()
            .partition(|item| item.bucket == Bucket::Locks || is_old(item));
        let mut size = tally(kept.iter().copied()).bytes;
        for item in kept {
            if rule.max_bytes.is_some_and(|limit| size > limit) {
                size -= item.bytes;
                removed.push(item);
            }
        }
        removed.par_iter().try_for_each(|item| remove(item))?;
        Ok(tally(removed))
    }

    fn exclude_runs(&self) -> Result<FileLock, FileError> {
        FileLock::open(&self.base.join(IN_USE))?
            .exclusive("other runs to finish with the cache", self.waiting)
    }

    fn items(&self) -> Vec<Item> {
        let item = |bucket: Bucket, entry: fs::DirEntry| {
            let name = entry.file_name();
            let key =
                Digest::from_hex(name.to_str()?).filter(|key| name == key.to_string().as_str())?;
            let path = entry.path();
            let files = WalkDir::new(&path)
                .follow_root_links(false)
                .into_iter()
                .flatten()
                .filter(|found| found.file_type().is_file());
            let bytes = files
                .filter_map(|found| found.metadata().ok())
                .map(|metadata| metadata.len())
                .sum();
            let marker = if bucket == Bucket::Packages {
                path.join(INDEX)
            } else {
                path.clone()
            };
            let last_used = fs::metadata(marker)
                .and_then(|metadata| metadata.modified())
                .unwrap_or(SystemTime::UNIX_EPOCH);
            Some(Item {
                bucket,
                key,
                path,
                bytes,
                last_used,
            })
        };
        let entries = |bucket: Bucket| {
            bucket
                .folder(&self.base)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(move |entry| item(bucket, entry))
        };
        Bucket::ALL.into_iter().flat_map(entries).collect()
    }
}

/// The index goes first, so that a package cut off halfway is a miss.
fn remove(item: &Item) -> Result<(), FileError> {
    if item.bucket == Bucket::Packages && !item.path.is_symlink() {
        disk::remove(&item.path.join(INDEX))?;
    }
    disk::remove(&item.path)
}
