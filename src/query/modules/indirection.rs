//! A plain HTTP source, whose reply names the real one and perhaps a folder of it.

use std::sync::Arc;

use super::package::{FetchPackage, ModuleContent, PackageSource, host_of};
use super::pin::Pin;
use super::subdir;
use crate::model::module_source::RemoteSource;
use crate::model::secret_url::SecretUrl;
use crate::model::task_kind::Kind;
use crate::model::{file_name, slash_path};
use crate::query::error::{ModuleFetchError, QueryError};
use crate::query::means::{Context, Means, Transfer};
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::source::http::parse_url;
use crate::source::indirection;
use crate::store::builder::PackageBuilder;
use crate::store::lookup::Destination;
use crate::store::package::Package;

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
    // The package is placed nowhere, so an unused path stands for its top.
    let nowhere = cx.means().cache.scratch()?;
    let folder = subdir::expand(&whole.location(nowhere.path().to_owned()), pattern)?;
    let pin = Pin::Part {
        package: package.id,
        folder: folder.clone(),
    };
    let source = Part {
        package: package.clone(),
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
    package: Arc<Package>,
    folder: String,
}

impl PackageSource for Part {
    fn label(&self) -> String {
        format!("{} of package {:.12}", self.folder, self.package.id)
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
        let path = slash_path::join(".", &self.folder);
        match self.package.follow(&file_name::to_bytes(&path)) {
            Destination::Folder(folder) => Ok(builder.add_package(&self.package, &folder)?),
            _ => Err(ModuleFetchError::NoSubdirectory(self.folder.clone()).into()),
        }
    }
}
