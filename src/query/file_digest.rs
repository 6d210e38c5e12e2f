//! The digest of a file outside the store, without hashing twice what has not changed.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;

use super::error::QueryError;
use super::means::{Context, Means};
use crate::model::digest::Digest;
use crate::model::task_kind::Kind;
use crate::os;
use crate::scheduler::{Action, Memory, OnDisk, Pool, Query, Remembered, Unkeyed};
use crate::store::disk;
use crate::store::observation::Stat;
use crate::store::package::Package;

/// All hard links of a file are one query.
#[derive(Hash)]
pub struct FileDigest {
    by_seal: Recognised,
    by_inode: Recognised,
    /// A file that is still new may change again and keep its times, so its digest is not remembered.
    is_settled: bool,
    path: Unkeyed<PathBuf>,
    label: Unkeyed<String>,
}

/// A way to know a file without reading it.
#[derive(Hash, Serialize)]
enum Recognised {
    /// By its name, size and seal, which copies and hard links keep.
    Sealed(String, u64, SystemTime),
    /// By its device and its `Stat`.
    Settled(Vec<u8>, Stat),
}

impl Action for Recognised {
    type Record = Digest;
    const NAME: &'static str = "file digest 1";
}

impl FileDigest {
    /// `seen_at` is from before `metadata` was read.
    pub fn new(path: PathBuf, metadata: &Metadata, seen_at: SystemTime, label: String) -> Self {
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Self {
            by_seal: by_seal(&path, metadata.len(), modified),
            by_inode: Recognised::Settled(device_of(metadata, &path), Stat::of(&path, metadata)),
            is_settled: Stat::settled(&path, metadata, seen_at).is_some(),
            path: Unkeyed(path),
            label: Unkeyed(label),
        }
    }
}

impl Query<Means> for FileDigest {
    type Answer = Digest;
    type Memo = OnDisk;
    const KIND: Kind = Kind::Verify;
    const POOL: Pool = Pool::Bulk;

    fn label(&self) -> String {
        self.label.0.clone()
    }

    async fn run(&self, _: &Context) -> Result<Digest, QueryError> {
        Ok(disk::hash_file(&self.path)?)
    }
}

impl Remembered<Means> for FileDigest {
    fn restore(&self, memory: &Memory) -> Option<Digest> {
        let by_inode = || self.is_settled.then(|| memory.load(&self.by_inode))?;
        memory.load(&self.by_seal).or_else(by_inode)
    }

    fn remember(&self, digest: &Digest, memory: &Memory) {
        if self.is_settled {
            memory.save(&self.by_inode, digest);
        }
    }
}

/// Lets later runs recognise copies of the package's files.
pub(super) fn remember_seals(package: &Package, memory: &Memory) {
    for (name, facts) in package.regular_files() {
        let known = by_seal(Path::new(&*name), facts.size, facts.seal_time());
        memory.save(&known, &facts.digest);
    }
}

fn by_seal(path: &Path, size: u64, modified: SystemTime) -> Recognised {
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    // An earlier time cannot be serialised, and is no seal.
    Recognised::Sealed(name, size, modified.max(SystemTime::UNIX_EPOCH))
}

fn device_of(metadata: &Metadata, path: &Path) -> Vec<u8> {
    match os::identity_of(path, metadata).map(|identity| identity.file) {
        Some((device, _)) => device.to_le_bytes().to_vec(),
        // Without inodes, only the path tells two files apart.
        None => path.as_os_str().as_encoded_bytes().to_vec(),
    }
}
