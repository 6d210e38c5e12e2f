//! The `h1:` of a folder outside the store, without hashing more than once what has not changed.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::Serialize;

use crate::model::diagnostic::Result;
use crate::model::digest::Digest;
use crate::model::file_error::IoContext;
use crate::model::package_hash::PackageHash;
use crate::model::{limits, redact, slash_path};
use crate::scheduler::action_cache::Action;
use crate::scheduler::{Pool, Task};
use crate::store::disk;
use crate::store::observation::{self, Names, Observation, Seen, Stat};
use crate::store::package::{FileFacts, Package};
use crate::task::{Context, Runtime, kind};

pub struct Hashed {
    pub h1: PackageHash,
    pub top_level_files: Vec<String>,
    /// Relative to the folder.
    pub observations: Vec<Observation>,
}

/// `None` if there is no such folder, or if it holds what no package can, such as a link to a folder.
pub async fn hash_folder(cx: &Context, folder: &Path, label: &str) -> Result<Option<Hashed>> {
    let now = SystemTime::now();
    let (mut observations, mut files, mut pending) = (Vec::new(), Vec::new(), vec![".".to_owned()]);
    while let Some(parent) = pending.pop() {
        if !folder.join(&parent).is_dir() {
            return Ok(None);
        }
        let (names, seen) = observation::list(&folder.join(&parent), Names::All)?;
        for name in names
            .unwrap_or_default()
            .iter()
            .map(|name| slash_path::join(&parent, name))
        {
            let path = folder.join(&name);
            match path.metadata() {
                Ok(metadata) if metadata.is_file() && !name.contains('\n') => {
                    files.push((name, metadata))
                }
                Ok(metadata) if metadata.is_dir() && !path.is_symlink() => pending.push(name),
                _ => return Ok(None),
            }
        }
        observations.push(Observation { path: parent, seen });
        limits::ENTRIES.check((files.len() + observations.len()) as u64, folder.display())?;
    }
    let mut digests = Vec::new();
    for (name, metadata) in files {
        let digest = digest_of(
            cx,
            folder.join(&name),
            &metadata,
            now,
            slash_path::join(label, &name),
        )
        .await?;
        let facts = FileFacts {
            size: metadata.len(),
            mode: disk::mode_of(&metadata).unwrap_or(0),
            digest,
        };
        let seen = if facts.is_sealed(&metadata) {
            Seen::Sealed(facts)
        } else {
            Seen::File(Stat::settled(&metadata, now), digest)
        };
        observations.push(Observation {
            path: name.clone(),
            seen,
        });
        digests.push((name, digest));
    }
    let top_level_files = digests
        .iter()
        .map(|(name, _)| name.clone())
        .filter(|name| !name.contains('/'))
        .collect();
    Ok(Some(Hashed {
        h1: PackageHash::of_files(
            digests
                .iter()
                .map(|(name, digest)| (name.as_str(), *digest)),
        ),
        top_level_files,
        observations,
    }))
}

/// Whether `folder` holds exactly the package's files, with their seals unbroken.
pub fn is_sealed_copy(folder: &Path, package: &Package) -> bool {
    let entries = walkdir::WalkDir::new(folder)
        .follow_root_links(false)
        .into_iter()
        .count();
    entries == package.entries.len() + 1
        && package.regular_files().all(|(name, facts)| {
            folder
                .join(&*name)
                .symlink_metadata()
                .is_ok_and(|metadata| facts.is_sealed(&metadata))
        })
}

/// What a sealed copy of `package` looks like.
pub fn observations_of(package: &Package) -> Vec<Observation> {
    let listings = package
        .listings()
        .into_iter()
        .map(|(path, names)| Observation {
            path,
            seen: Seen::Listing(None, Names::All, Digest::of_value(&names)),
        });
    listings
        .chain(package.regular_files().map(|(name, facts)| Observation {
            path: name.into_owned(),
            seen: Seen::Sealed(facts),
        }))
        .collect()
}

/// A file that can be recognised without reading it.
#[derive(Serialize)]
enum Known {
    /// By its name, size and seal, which copies and hard links keep.
    Sealed(String, u64, SystemTime),
    /// By its device and its `Stat`.
    Settled(Vec<u8>, Stat),
}

impl Action for Known {
    type Answer = Digest;
    const NAME: &'static str = "file digest 1";
}

fn by_seal(path: &Path, size: u64, modified: SystemTime) -> Known {
    Known::Sealed(
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        size,
        modified.max(SystemTime::UNIX_EPOCH),
    )
}

/// Lets later runs recognise copies of the package's files.
pub fn remember_seals(cx: &Context, package: &Package) {
    for (name, facts) in package.regular_files() {
        let known = by_seal(Path::new(&*name), facts.size, facts.seal_time());
        if cx.actions.load(&known) != Some(facts.digest) {
            cx.actions.save(&known, &facts.digest);
        }
    }
}

pub async fn digest_of(
    cx: &Context,
    path: PathBuf,
    metadata: &Metadata,
    seen_at: SystemTime,
    label: String,
) -> Result<Digest> {
    if let Some(digest) = cx.recall(&by_seal(
        &path,
        metadata.len(),
        metadata.modified().context("read", &path)?,
    )) {
        return Ok(digest);
    }
    let task = HashFile {
        stat: Stat::of(metadata),
        device: device_of(metadata, &path),
        is_settled: Stat::settled(metadata, seen_at).is_some(),
        path,
        label,
    };
    cx.spawn(task).await
}

/// With the inode, what makes all hard links of a file one task.
#[cfg(unix)]
fn device_of(metadata: &Metadata, _: &Path) -> Vec<u8> {
    std::os::unix::fs::MetadataExt::dev(metadata)
        .to_le_bytes()
        .to_vec()
}

#[cfg(not(unix))]
fn device_of(_: &Metadata, path: &Path) -> Vec<u8> {
    path.as_os_str().as_encoded_bytes().to_vec()
}

#[derive(Serialize)]
struct HashFile {
    device: Vec<u8>,
    stat: Stat,
    is_settled: bool,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    label: String,
}

impl Task<Arc<Runtime>> for HashFile {
    type Output = Digest;
    const KIND: &'static str = kind::VERIFY;
    const POOL: Pool = Pool::Bulk;

    fn label(&self) -> String {
        redact::printable(&self.label)
    }

    async fn run(self, cx: Context) -> Result<Digest> {
        let known = self
            .is_settled
            .then_some(Known::Settled(self.device, self.stat));
        if let Some(digest) = known.as_ref().and_then(|known| cx.recall(known)) {
            cx.answered_from_cache();
            return Ok(digest);
        }
        cx.because("tfinit did not put this file here, or it has changed since");
        Ok(crate::store::disk::hash_file(&self.path).inspect(|digest| {
            known
                .iter()
                .for_each(|known| cx.actions.save(known, digest))
        })?)
    }
}
