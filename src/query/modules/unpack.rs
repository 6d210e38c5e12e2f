//! A packed package as loose files, for the few uses that need real ones, such as hard links.

use std::path::PathBuf;
use std::sync::Arc;

use crate::model::limits;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means};
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::store::builder::PackageBuilder;
use crate::store::package::Package;

#[derive(Clone)]
pub struct Unpacked {
    pub package: Arc<Package>,
    pub folder: PathBuf,
}

pub async fn unpack(cx: &Context, package: &Arc<Package>) -> Result<Unpacked, QueryError> {
    match Unpacked::of(package.clone()) {
        Some(unpacked) => Ok(unpacked),
        None => cx.ask(Unpack(package.clone())).await,
    }
}

impl Unpacked {
    fn of(package: Arc<Package>) -> Option<Self> {
        let folder = package.loose_folder()?.to_owned();
        Some(Self { package, folder })
    }
}

/// The store keeps the result, and later runs find that one first.
#[derive(Hash)]
struct Unpack(Arc<Package>);

impl Query<Means> for Unpack {
    type Answer = Unpacked;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Unpack;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("package {:.12}", self.0.id)
    }

    async fn run(&self, cx: &Context) -> Result<Unpacked, QueryError> {
        let cache = &cx.means().cache;
        let mut builder = PackageBuilder::new(cache, limits::UNPACKED_MODULE)?;
        builder.add_package(&self.0)?;
        let loose = Arc::new(builder.publish(cache)?);
        let unpacked = Unpacked::of(loose).filter(|unpacked| unpacked.package == self.0);
        unpacked.ok_or(QueryError::ChangedMeanwhile)
    }
}
