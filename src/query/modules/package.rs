//! The query that puts a module's package into the store, whatever kind of source it has.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use super::pin::Pin;
use crate::model::digest::Digest;
use crate::model::limits;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means, Transfer};
use crate::scheduler::{Action, InStore, Memory, OnDisk, Pool, Query, Remembered, Shared};
use crate::source::remote_cache::RemoteCache;
use crate::store::builder::PackageBuilder;
use crate::store::location::{Location, StoredPath};
use crate::store::package::Package;

/// A kind of source. Its fields are all that can change the package's files.
pub(super) trait PackageSource: Hash + Send + Sync + 'static {
    /// It is shown, so addresses in it are masked.
    fn label(&self) -> String;

    fn host(&self) -> Option<String>;

    /// Writes the package's files. It blocks, and cannot await: other processes wait meanwhile.
    fn fill(
        &self,
        cx: &Context,
        builder: &mut PackageBuilder,
        transfer: Transfer,
    ) -> Result<(), QueryError>;
}

#[derive(Clone)]
pub enum ModuleContent {
    Stored {
        package: Arc<Package>,
        /// What leads to the package in later runs, if anything does.
        pin: Option<Pin>,
    },
    /// A folder of the user's, which is linked so that later edits show.
    Linked(PathBuf),
}

impl ModuleContent {
    /// Its top folder, for a copy that is to lie at `top`.
    pub fn location(&self, top: PathBuf) -> Location {
        match self {
            Self::Stored { package, .. } => Location::Stored(StoredPath {
                package: package.clone(),
                name: String::new(),
                top,
            }),
            Self::Linked(folder) => Location::Disk(folder.clone()),
        }
    }

    /// The commit's full id, if the package is known to be all of one.
    pub fn commit(&self) -> Option<String> {
        Some(self.pin()?.commit()?.commit()?.to_owned())
    }

    pub fn pin(&self) -> Option<&Pin> {
        match self {
            Self::Stored { pin, .. } => pin.as_ref(),
            Self::Linked(_) => None,
        }
    }

    pub fn package(&self) -> Option<&Arc<Package>> {
        match self {
            Self::Stored { package, .. } => Some(package),
            Self::Linked(_) => None,
        }
    }
}

/// A pin, with the folder that its record names.
#[derive(Clone, Hash)]
pub(super) struct Pinning {
    pub pin: Pin,
    pub subdir: String,
}

impl From<Pin> for Pinning {
    fn from(pin: Pin) -> Self {
        Self {
            pin,
            subdir: String::new(),
        }
    }
}

#[derive(Hash)]
pub(super) struct FetchPackage<S> {
    pub source: S,
    /// Without one, the address may lead to new content, and is fetched once in each run.
    pub pinning: Option<Pinning>,
}

impl<S: PackageSource> FetchPackage<S> {
    fn content(&self, package: Arc<Package>) -> ModuleContent {
        let pin = self.pinning.as_ref().map(|pinning| pinning.pin.clone());
        ModuleContent::Stored { package, pin }
    }
}

impl<S: PackageSource> Query<Means> for FetchPackage<S> {
    type Answer = ModuleContent;
    type Memo = InStore;
    const KIND: Kind = Kind::Download;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.source.label()
    }

    fn host(&self) -> Option<String> {
        self.source.host()
    }

    async fn run(&self, cx: &Context) -> Result<ModuleContent, QueryError> {
        let means = cx.means();
        let mut builder = PackageBuilder::packed(&means.cache, limits::UNPACKED_MODULE)?;
        self.source
            .fill(cx, &mut builder, means.announce(self.label()))?;
        Ok(self.content(Arc::new(builder.publish(&means.cache)?)))
    }
}

impl<S: PackageSource> Remembered<Means> for FetchPackage<S> {
    fn restore(&self, memory: &Memory) -> Option<ModuleContent> {
        let package = self.pinning.as_ref()?.pin.restore(memory)?;
        Some(self.content(package))
    }

    fn remember(&self, content: &ModuleContent, memory: &Memory) {
        if let (Some(pinning), Some(package)) = (&self.pinning, content.package()) {
            pinning.pin.remember(package, &pinning.subdir, memory);
        }
    }
}

impl<S: PackageSource> Shared<Means> for FetchPackage<S> {
    fn lock_key(&self) -> Option<Digest> {
        Some(self.pinning.as_ref()?.pin.key())
    }

    fn download(&self, remote: &RemoteCache, cx: &Context) -> Option<ModuleContent> {
        let package = self.pinning.as_ref()?.pin.download(remote, cx.means())?;
        Some(self.content(package))
    }

    fn upload(&self, content: &ModuleContent, remote: &RemoteCache, cx: &Context) {
        if let (Some(pinning), Some(package)) = (&self.pinning, content.package()) {
            pinning
                .pin
                .upload(package, &pinning.subdir, remote, cx.means());
        }
    }
}

/// A package by its id. No source is known for it, so it is there or it is not.
#[derive(Hash)]
pub struct StoredPackage(pub Digest);

impl Query<Means> for StoredPackage {
    type Answer = ModuleContent;
    type Memo = OnDisk;
    const KIND: Kind = Kind::Verify;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("package {:.12}", self.0)
    }

    async fn run(&self, _: &Context) -> Result<ModuleContent, QueryError> {
        Err(QueryError::NotStored)
    }
}

impl Remembered<Means> for StoredPackage {
    fn restore(&self, memory: &Memory) -> Option<ModuleContent> {
        let package = memory.package(self.0)?;
        Some(ModuleContent::Stored { package, pin: None })
    }

    fn remember(&self, _: &ModuleContent, _: &Memory) {}
}

/// The host in an address that may not be a valid URL.
pub(super) fn host_of(address: &str) -> Option<String> {
    url::Url::parse(address).ok()?.host_str().map(str::to_owned)
}
