//! An unpacked provider from the engine's plugin cache, copied into the store before use.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::model::digest::Digest;
use crate::model::limits;
use crate::model::package_hash::PackageHash;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::file_digest::remember_seals;
use crate::query::means::{Context, Means};
use crate::scheduler::{Action, Memory, OnDisk, Pool, Query, Remembered, Unkeyed};
use crate::store::builder::PackageBuilder;
use crate::store::intake::Links;
use crate::store::package::Package;

/// `None` if the folder no longer has that hash: an engine has changed it meanwhile.
#[derive(Hash, Serialize)]
pub struct ImportFolder {
    pub h1: PackageHash,
    #[serde(skip)]
    pub folder: Unkeyed<PathBuf>,
}

impl Action for ImportFolder {
    type Record = Digest;
    const NAME: &'static str = "provider folder 1";
}

impl Query<Means> for ImportFolder {
    type Answer = Option<Arc<Package>>;
    type Memo = OnDisk;
    const KIND: Kind = Kind::Unpack;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.folder.display().to_string()
    }

    async fn run(&self, cx: &Context) -> Result<Option<Arc<Package>>, QueryError> {
        let cache = &cx.means().cache;
        let mut builder = PackageBuilder::new(cache, limits::UNPACKED_PROVIDER)?;
        builder.add_tree(&self.folder, Links::Follow)?;
        if builder.h1() != self.h1 {
            return Ok(None);
        }
        Ok(Some(Arc::new(builder.publish(cache)?)))
    }
}

impl Remembered<Means> for ImportFolder {
    fn restore(&self, memory: &Memory) -> Option<Option<Arc<Package>>> {
        memory.package(memory.load(self)?).map(Some)
    }

    fn remember(&self, answer: &Option<Arc<Package>>, memory: &Memory) {
        if let Some(package) = answer {
            remember_seals(package, memory);
            memory.save(self, &package.id);
        }
    }
}
