//! What `cache import` has brought, and the queries that store and find it.
//!
//! An archive can claim anything. So its records are kept apart from what this machine has verified, and planning
//! takes their word only as far as a lock file says the same, or under `-offline`.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use serde::Serialize;

use super::error::QueryError;
use super::file_digest::remember_seals;
use super::means::{Context, Means};
use crate::format::export_index::{ExportedModule, ExportedProvider, Part, PartKind};
use crate::model::content_id::ContentId;
use crate::model::digest::Digest;
use crate::model::limits;
use crate::model::task_kind::Kind;
use crate::scheduler::{Action, Memory, OnDisk, Pool, Query, Remembered, Unkeyed};
use crate::source::export_archive::{self, ExportArchiveError, Verified};
use crate::store::builder::PackageBuilder;
use crate::store::package::Package;

/// Addresses are masked, and versions and constraints are as they print.
#[derive(Clone, Hash, Serialize)]
pub enum ImportedModule {
    Locked {
        address: String,
        version: Option<String>,
        content: ContentId,
        subdirectory: String,
    },
    /// What the last archive has for a call that no module lock decides.
    Chosen {
        address: String,
        constraints: String,
    },
}

#[derive(Clone, Hash, Serialize)]
pub enum ImportedProvider {
    Version {
        address: String,
        version: String,
        platform: String,
    },
    /// What the last archive has for a root whose lock file does not name the provider.
    Chosen {
        address: String,
        constraints: String,
        platform: String,
    },
}

impl Action for ImportedModule {
    type Record = ExportedModule;
    const NAME: &'static str = "imported module 1";
}

impl Action for ImportedProvider {
    type Record = ExportedProvider;
    const NAME: &'static str = "imported provider 1";
}

/// A key whose record names a package.
pub trait ImportKey:
    Action<Record: Clone + Send + Sync> + Hash + Clone + Send + Sync + 'static
{
    fn package(record: &Self::Record) -> Digest;

    /// The keys that `record` answers.
    fn all_for(record: &Self::Record) -> Vec<Self>;

    fn address(&self) -> &str;
}

impl ImportKey for ImportedModule {
    fn package(record: &ExportedModule) -> Digest {
        record.package
    }

    fn all_for(record: &ExportedModule) -> Vec<Self> {
        let locked = Self::Locked {
            address: record.address.clone(),
            version: record.version.clone(),
            content: record.content.clone(),
            subdirectory: record.locked_subdir.clone(),
        };
        let chosen = record.chosen_for.clone().map(|constraints| Self::Chosen {
            address: record.address.clone(),
            constraints,
        });
        [locked].into_iter().chain(chosen).collect()
    }

    fn address(&self) -> &str {
        let (Self::Locked { address, .. } | Self::Chosen { address, .. }) = self;
        address
    }
}

impl ImportKey for ImportedProvider {
    fn package(record: &ExportedProvider) -> Digest {
        record.package
    }

    fn all_for(record: &ExportedProvider) -> Vec<Self> {
        let version = Self::Version {
            address: record.address.clone(),
            version: record.version.clone(),
            platform: record.platform.clone(),
        };
        let chosen = record.chosen_for.clone().map(|constraints| Self::Chosen {
            address: record.address.clone(),
            constraints,
            platform: record.platform.clone(),
        });
        [version].into_iter().chain(chosen).collect()
    }

    fn address(&self) -> &str {
        let (Self::Version { address, .. } | Self::Chosen { address, .. }) = self;
        address
    }
}

/// The record under `key` with its package, if an import has left both. It makes no request.
pub async fn find<K: ImportKey>(
    cx: &Context,
    key: K,
) -> Result<Option<(K::Record, Arc<Package>)>, QueryError> {
    cx.recall(Find(key)).await
}

#[derive(Hash)]
struct Find<K>(K);

impl<K: ImportKey> Query<Means> for Find<K> {
    type Answer = (K::Record, Arc<Package>);
    type Memo = OnDisk;
    const KIND: Kind = Kind::Verify;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{} as imported", self.0.address())
    }

    async fn run(&self, _: &Context) -> Result<Self::Answer, QueryError> {
        Err(QueryError::NotStored)
    }
}

impl<K: ImportKey> Remembered<Means> for Find<K> {
    fn restore(&self, memory: &Memory) -> Option<Self::Answer> {
        let record = memory.load(&self.0)?;
        let package = memory.package(K::package(&record))?;
        Some((record, package))
    }

    fn remember(&self, _: &Self::Answer, _: &Memory) {}
}

/// Stores every package first, so that no record leads anywhere unless the whole archive is sound.
pub async fn import(cx: &Context, path: PathBuf, archive: &Verified) -> Result<(), QueryError> {
    let index = &archive.index;
    let parts = index.parts.iter().zip(&archive.offsets);
    let unpack = |(&part, &offset): (&Part, &u64)| {
        let place = Unkeyed((path.clone(), offset));
        cx.ask(UnpackPart { part, place })
    };
    let unpacking: Vec<_> = parts.map(unpack).collect();
    for outcome in join_all(unpacking).await {
        outcome?;
    }
    let modules = save::<ImportedModule>(cx, index.modules.iter().cloned().collect()).await?;
    let providers = save::<ImportedProvider>(cx, index.providers.iter().cloned().collect()).await?;
    match modules && providers {
        true => Ok(()),
        false => Err(ExportArchiveError::NotKept(path).into()),
    }
}

/// Whether all of them can be found afterwards: the scheduler does not report a failure to remember.
async fn save<K: ImportKey>(cx: &Context, records: Vec<K::Record>) -> Result<bool, QueryError> {
    let keys: Vec<_> = records.iter().flat_map(K::all_for).collect();
    let save = Save {
        keys: keys.clone(),
        records: Unkeyed(records),
    };
    cx.ask(save).await?;
    let searches: Vec<_> = keys.into_iter().map(|key| cx.recall(Find(key))).collect();
    let found = join_all(searches).await;
    Ok(found.iter().all(|found| matches!(found, Ok(Some(_)))))
}

/// It is asked once in a run, and replaces what earlier archives had under these keys.
struct Save<K: ImportKey> {
    keys: Vec<K>,
    records: Unkeyed<Vec<K::Record>>,
}

impl<K: ImportKey> Hash for Save<K> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.keys.hash(state);
    }
}

impl<K: ImportKey> Query<Means> for Save<K> {
    type Answer = ();
    type Memo = OnDisk;
    const KIND: Kind = Kind::Unpack;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        "the archive's records".to_owned()
    }

    async fn run(&self, _: &Context) -> Result<(), QueryError> {
        Ok(())
    }
}

impl<K: ImportKey> Remembered<Means> for Save<K> {
    fn restore(&self, _: &Memory) -> Option<()> {
        None
    }

    fn remember(&self, (): &(), memory: &Memory) {
        for record in self.records.iter() {
            for key in K::all_for(record) {
                memory.save(&key, record);
            }
        }
    }
}

#[derive(Hash)]
struct UnpackPart {
    part: Part,
    /// The archive, and where the part starts in it.
    place: Unkeyed<(PathBuf, u64)>,
}

impl Query<Means> for UnpackPart {
    type Answer = Arc<Package>;
    type Memo = OnDisk;
    const KIND: Kind = Kind::Unpack;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("package {:.12}", self.part.package)
    }

    async fn run(&self, cx: &Context) -> Result<Arc<Package>, QueryError> {
        let cache = &cx.means().cache;
        let (path, offset) = &*self.place;
        let mut builder = match self.part.kind {
            PartKind::Module => PackageBuilder::packed(cache, limits::UNPACKED_MODULE)?,
            PartKind::Provider => PackageBuilder::new(cache, limits::UNPACKED_PROVIDER)?,
        };
        export_archive::unpack(path, *offset, &self.part, &mut builder)?;
        // The store names a package by its content, so a wrong one displaces nothing.
        let package = builder.publish(cache)?;
        match package.id == self.part.package {
            true => Ok(Arc::new(package)),
            false => Err(ExportArchiveError::Damaged(path.clone()).into()),
        }
    }
}

impl Remembered<Means> for UnpackPart {
    fn restore(&self, memory: &Memory) -> Option<Arc<Package>> {
        memory.package(self.part.package)
    }

    fn remember(&self, package: &Arc<Package>, memory: &Memory) {
        if self.part.kind == PartKind::Provider {
            remember_seals(package, memory);
        }
    }
}
