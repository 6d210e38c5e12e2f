//! A packed package as loose files, for the few uses that need real ones, such as hard links.

use std::sync::Arc;

use crate::model::limits;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means};
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::store::builder::PackageBuilder;
use crate::store::package::Package;

/// It stays packed if the cache's disk cannot tell two of its names apart.
pub async fn unpack(cx: &Context, package: &Arc<Package>) -> Result<Arc<Package>, QueryError> {
    match package.loose_folder() {
        Some(_) => Ok(package.clone()),
        None => cx.ask(Unpack(package.clone())).await,
    }
}

/// The store keeps the result, and later runs find that one first.
#[derive(Hash)]
struct Unpack(Arc<Package>);

impl Query<Means> for Unpack {
    type Answer = Arc<Package>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Unpack;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("package {:.12}", self.0.id)
    }

    async fn run(&self, cx: &Context) -> Result<Arc<Package>, QueryError> {
        let cache = &cx.means().cache;
        let mut builder = PackageBuilder::new(cache, limits::UNPACKED_MODULE)?;
        builder.add_package(&self.0, b"")?;
        let loose = Arc::new(builder.publish(cache)?);
        Some(loose)
            .filter(|loose| *loose == self.0)
            .ok_or(QueryError::ChangedMeanwhile)
    }
}
