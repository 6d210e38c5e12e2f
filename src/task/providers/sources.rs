//! Where a root may get a provider from, and which versions those places have.

use std::sync::Arc;

use serde::Serialize;

use crate::config::cli_config::Origin;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::provider::ProviderAddress;
use crate::model::{redact, slash_path};
use crate::scheduler::action_cache::Action;
use crate::scheduler::{Pool, Task};
use crate::source::filesystem_mirror::{self, Mirrored};
use crate::source::network_mirror::{self, NetworkMirror};
use crate::source::provider_registry::{self, Listing};
use crate::task::registry::{Discover, FindToken};
use crate::task::root::Root;
use crate::task::{Context, Runtime, kind};

/// A source that is reached over the network.
#[derive(Clone, Serialize)]
pub enum Server {
    Registry,
    Mirror(String),
}

pub enum Source {
    Server(Server),
    /// A mirror on disk, with all that it has of the provider.
    Folder(String, Vec<Mirrored>),
}

impl Source {
    pub fn open(root: &Root, origin: &Origin, address: &ProviderAddress) -> Result<Self> {
        match origin {
            Origin::Registry => Ok(Self::Server(Server::Registry)),
            Origin::NetworkMirror(url) => Ok(Self::Server(Server::Mirror(url.expose().to_owned()))),
            Origin::FilesystemMirror(folder) => {
                let folder = slash_path::clean(&slash_path::from_native(folder.as_ref()));
                if root.list_if_folder(&folder)?.is_none() {
                    let error = Diagnostic::error(
                        "Mirror not found",
                        format!("There is no folder {folder}."),
                    );
                    return Err(error.hint(
                        "correct the mirror's path, which starts from the root if it is relative",
                    ));
                }
                let found =
                    filesystem_mirror::find(&folder, address, &|path| root.list_if_folder(path))?;
                Ok(Self::Folder(folder, found))
            }
            Origin::OciMirror => Err(Diagnostic::error(
                "Source not supported",
                "tfinit does not install providers from an oci_mirror.",
            )
            .hint("run `tofu init` in this root, or exclude the provider in that block")),
        }
    }

    pub fn describe(sources: &[Self], address: &ProviderAddress) -> String {
        let name = |source: &Self| match source {
            Self::Server(Server::Registry) => address.host.to_string(),
            Self::Server(Server::Mirror(place)) | Self::Folder(place, _) => place.clone(),
        };
        if sources.is_empty() {
            "none is configured for it".to_owned()
        } else {
            sources.iter().map(name).collect::<Vec<_>>().join(", ")
        }
    }
}

/// The installation methods that cover `address`, in order.
pub fn allowed(cx: &Context, root: &Root, address: &ProviderAddress) -> Result<Vec<Source>> {
    let (cli, plugin_dirs) = (&cx.settings.cli, &cx.settings.options.shape.plugin_dirs);
    let open_folder =
        |folder: &str| Source::open(root, &Origin::FilesystemMirror(folder.to_owned()), address);
    if !plugin_dirs.is_empty() {
        return plugin_dirs
            .iter()
            .filter(|folder| !folder.is_empty())
            .map(|folder| open_folder(folder))
            .collect();
    }
    if let Some(methods) = &cli.methods {
        return methods
            .iter()
            .filter(|method| method.covers(address))
            .map(|method| Source::open(root, &method.origin, address))
            .collect();
    }
    const OWN_MIRROR: &str = "terraform.d/plugins";
    let own = root.list_if_folder(OWN_MIRROR)?.map(|_| OWN_MIRROR);
    let mut implied: Vec<_> = own
        .into_iter()
        .chain(cli.implied_mirrors.iter().map(String::as_str))
        .map(open_folder)
        .collect::<Result<_>>()?;
    implied.retain(|source| matches!(source, Source::Folder(_, found) if !found.is_empty()));
    Ok(if implied.is_empty() {
        vec![Source::Server(Server::Registry)]
    } else {
        implied
    })
}

#[derive(Serialize)]
pub struct ProviderVersions {
    pub server: Server,
    pub address: ProviderAddress,
}

/// What the registry last said of a provider, to be repeated by runs that do not ask it.
#[derive(Serialize)]
pub struct RegistryWarnings<'a>(pub &'a ProviderAddress);

impl Action for RegistryWarnings<'_> {
    type Answer = Vec<String>;
    const NAME: &'static str = "registry warnings 1";
}

impl Task<Arc<Runtime>> for ProviderVersions {
    /// `None` if the server does not know the provider.
    type Output = Option<Arc<Listing>>;
    const KIND: &'static str = kind::FETCH_VERSIONS;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.address.short()
    }

    async fn run(self, cx: Context) -> Result<Self::Output> {
        cx.because("a version is chosen afresh, or its package is not in the store");
        let listing = match &self.server {
            Server::Mirror(base) => {
                let token = cx.spawn(FindToken(network_mirror::host_of(base)?)).await?;
                NetworkMirror {
                    http: &cx.http,
                    base,
                    token: token.as_deref(),
                }
                .versions(&self.address)?
            }
            Server::Registry => {
                let registry = cx.spawn(Discover(self.address.host.clone())).await?;
                let listing = provider_registry::versions(&cx.http, &registry, &self.address)?;
                let warnings: Vec<_> = listing
                    .iter()
                    .flat_map(|listing| &listing.warnings)
                    .map(|text| redact::clean(text))
                    .collect();
                if cx
                    .actions
                    .load(&RegistryWarnings(&self.address))
                    .unwrap_or_default()
                    != warnings
                {
                    cx.actions.save(&RegistryWarnings(&self.address), &warnings);
                }
                listing
            }
        };
        Ok(listing.map(Arc::new))
    }
}
