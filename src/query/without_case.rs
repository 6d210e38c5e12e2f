//! A package as a disk that ignores case would hold it.

use std::sync::Arc;

use super::error::QueryError;
use super::means::{Context, Means};
use crate::model::limits;
use crate::model::task_kind::Kind;
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::store::builder::PackageBuilder;
use crate::store::package::Package;

/// The answer is the package itself, unless some of its names differ only in case.
#[derive(Hash)]
pub struct WithoutCase(pub Arc<Package>);

impl Query<Means> for WithoutCase {
    type Answer = Arc<Package>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Unpack;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("package {:.12} without case", self.0.id)
    }

    async fn run(&self, cx: &Context) -> Result<Arc<Package>, QueryError> {
        let package = &self.0;
        let survivors = package.survivors_without_case();
        if survivors.len() == package.entries.len() {
            return Ok(package.clone());
        }
        let cache = &cx.means().cache;
        // The package has kept its own limit, and this one is the larger.
        let mut builder = PackageBuilder::new(cache, limits::UNPACKED_PROVIDER)?;
        for (name, position) in survivors {
            builder.add_stored(&name, package, position)?;
        }
        Ok(Arc::new(builder.publish(cache)?))
    }
}
