//! A plain HTTP source, whose reply names the real one and perhaps a folder of it.

use std::path::PathBuf;

use super::package::{FetchPackage, ModuleContent, PackageSource, host_of};
use super::pin::Pin;
use super::subdir;
use super::unpack::unpack;
use crate::model::digest::Digest;
use crate::model::module_source::RemoteSource;
use crate::model::secret_url::SecretUrl;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means, Transfer};
use crate::scheduler::Unkeyed;
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::source::http::parse_url;
use crate::source::indirection;
use crate::store::builder::{Links, PackageBuilder};
use crate::store::location::Location;

#[derive(Hash)]
pub(super) struct Follow(pub SecretUrl);

impl Query<Means> for Follow {
    type Answer = RemoteSource;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.0.to_string()
    }

    fn host(&self) -> Option<String> {
        host_of(self.0.expose())
    }

    async fn run(&self, cx: &Context) -> Result<RemoteSource, QueryError> {
        let request = cx
            .means()
            .download_request(parse_url(self.0.expose(), None)?);
        Ok(indirection::follow(&cx.means().http, &request)?)
    }
}

/// Unlike with a registry's location, only the named folder becomes the package.
pub(super) async fn narrow(
    cx: &Context,
    whole: ModuleContent,
    pattern: &str,
) -> Result<ModuleContent, QueryError> {
    let Some(package) = whole.package().filter(|_| !pattern.is_empty()) else {
        return Ok(whole);
    };
    let top = unpack(cx, package).await?.folder;
    let folder = subdir::expand(&Location::Disk(top.clone()), pattern)?;
    let pin = Pin::Part {
        package: package.id,
        folder: folder.clone(),
    };
    let source = Part {
        package: package.id,
        top: Unkeyed(top),
        folder,
    };
    cx.ask(FetchPackage {
        source,
        pinning: Some(pin.into()),
    })
    .await
}

#[derive(Hash)]
struct Part {
    package: Digest,
    /// Where that package's files lie.
    top: Unkeyed<PathBuf>,
    folder: String,
}

impl PackageSource for Part {
    fn label(&self) -> String {
        format!("{} of package {:.12}", self.folder, self.package)
    }

    fn host(&self) -> Option<String> {
        None
    }

    fn fill(
        &self,
        _: &Context,
        builder: &mut PackageBuilder,
        _transfer: Transfer,
    ) -> Result<(), QueryError> {
        let folder = subdir::confined(&self.top, &self.folder)?;
        Ok(builder.add_tree(&folder, Links::Keep)?)
    }
}
