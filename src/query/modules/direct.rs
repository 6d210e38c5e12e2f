//! An archive that a registry names by a plain URL, and may keep behind its token.

use super::package::{FetchPackage, ModuleContent, PackageSource, Pinning};
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Transfer};
use crate::query::registry::{RegistryHost, Token};
use crate::source::archive::{self, Format};
use crate::source::http::{HttpUrl, Request};
use crate::store::builder::PackageBuilder;

#[derive(Hash)]
struct DirectDownload {
    url: HttpUrl,
    token: Option<String>,
}

/// The token is that of `registry`, whichever host the URL names.
pub(super) async fn fetch(
    cx: &Context,
    url: HttpUrl,
    registry: Option<&RegistryHost>,
    pinning: Option<Pinning>,
) -> Result<ModuleContent, QueryError> {
    let token = match registry {
        Some(registry) => {
            cx.ask(Token {
                host: registry.host.clone(),
                flavor: registry.flavor,
            })
            .await?
        }
        None => None,
    };
    let source = DirectDownload { url, token };
    cx.ask(FetchPackage { source, pinning }).await
}

impl PackageSource for DirectDownload {
    fn label(&self) -> String {
        self.url.secret().to_string()
    }

    fn host(&self) -> Option<String> {
        self.url.host_str().map(str::to_owned)
    }

    fn fill(
        &self,
        cx: &Context,
        builder: &mut PackageBuilder,
        transfer: Transfer,
    ) -> Result<(), QueryError> {
        let means = cx.means();
        let request = Request::new(self.url.clone()).bearer(self.token.as_deref());
        let file = means.cache.scratch()?;
        archive::save(
            &mut means.http.download(request, transfer)?,
            file.path(),
            drop,
        )?;
        let format = Format::of_content(file.path())?;
        Ok(cx.stage(Kind::Unpack, self.label(), || {
            format.unpack(file.path(), builder)
        })?)
    }
}
