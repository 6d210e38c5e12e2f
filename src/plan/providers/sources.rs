//! Where a root may get a provider from.

use super::error::ProviderError;
use crate::config::cli_config::Origin;
use crate::model::provider::ProviderAddress;
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::providers::{OciMirror, Server};
use crate::source::filesystem_mirror::{self, Mirrored};
use crate::source::provider_registry::Target;
use crate::store::observation::Names;

const OWN_MIRROR: &str = "terraform.d/plugins";

pub(super) enum Source {
    /// With the address that the server knows the provider by.
    Server(Server, ProviderAddress),
    /// A mirror on disk, with all that it has of the provider.
    Folder(String, Vec<Mirrored>),
}

impl Source {
    pub fn open(
        inputs: &Inputs,
        origin: &Origin,
        address: &ProviderAddress,
    ) -> Result<Self, Problems> {
        match origin {
            Origin::Registry => Ok(Self::registry(inputs, address)),
            Origin::NetworkMirror(base) | Origin::TrustedMirror(base) => {
                let server = Server::Mirror {
                    base: base.clone(),
                    flavor: inputs.engine.flavor,
                    is_trusted: matches!(origin, Origin::TrustedMirror(_))
                        && inputs.dialect().can_trust_mirrors,
                };
                Ok(Self::Server(server, address.clone()))
            }
            Origin::FilesystemMirror(folder) => Self::folder(inputs, folder, address),
            Origin::OciMirror(template) => {
                let repository = template.repository_of(address).map_err(|cause| {
                    let address = address.clone();
                    ProviderError::NoOciRepository { address, cause }
                })?;
                let flavor = inputs.engine.flavor;
                let server = Server::Oci(OciMirror { repository, flavor });
                Ok(Self::Server(server, address.clone()))
            }
        }
    }

    pub fn registry(inputs: &Inputs, address: &ProviderAddress) -> Self {
        let registry = inputs.registry(&address.host);
        let known_as = ProviderAddress {
            host: registry.host.clone(),
            ..address.clone()
        };
        Self::Server(Server::Registry(registry), known_as)
    }

    fn folder(inputs: &Inputs, folder: &str, address: &ProviderAddress) -> Result<Self, Problems> {
        let folder = slash_path::clean(&slash_path::from_native(folder.as_ref()));
        let list = |path: &str| inputs.reader.list(path, Names::All);
        if list(&folder)?.is_none() {
            return Err(ProviderError::NoMirror(folder).into());
        }
        let found = filesystem_mirror::find(&folder, address, &list)?;
        Ok(Self::Folder(folder, found))
    }
}

/// The installation methods that cover `address`, in order.
pub(super) fn allowed(inputs: &Inputs, address: &ProviderAddress) -> Result<Vec<Source>, Problems> {
    let open_folder = |folder: &str| Source::folder(inputs, folder, address);
    let plugin_dirs = &inputs.flags().plugin_dirs;
    if !plugin_dirs.is_empty() {
        let named = plugin_dirs.iter().filter(|folder| !folder.is_empty());
        return named.map(|folder| open_folder(folder)).collect();
    }
    if let Some(methods) = &inputs.cli().methods {
        let covering = methods
            .iter()
            .filter(|method| method.covers(address) && inputs.engine.check_method(method).is_ok());
        return covering
            .map(|method| Source::open(inputs, &method.origin, address))
            .collect();
    }

    let own = inputs.reader.is_folder(OWN_MIRROR).then_some(OWN_MIRROR);
    let folders = own
        .into_iter()
        .chain(inputs.cli().implied_mirrors.iter().map(String::as_str));
    let mut implied = folders.map(open_folder).collect::<Result<Vec<_>, _>>()?;
    implied.retain(|source| matches!(source, Source::Folder(_, found) if !found.is_empty()));
    if implied.is_empty() {
        implied.push(Source::registry(inputs, address));
    }
    Ok(implied)
}

pub(super) fn describe(sources: &[Source]) -> String {
    let name = |source: &Source| match source {
        Source::Server(Server::Registry(registry), _) => registry.host.to_string(),
        Source::Server(Server::Mirror { base, .. }, _) => base.to_string(),
        Source::Server(Server::Oci(mirror), _) => mirror.repository.to_string(),
        Source::Folder(folder, _) => folder.clone(),
    };
    match sources {
        [] => "none is configured for it".to_owned(),
        _ => sources.iter().map(name).collect::<Vec<_>>().join(", "),
    }
}

pub(super) fn unavailable(sources: &[Source], target: &Target) -> ProviderError {
    ProviderError::Unavailable {
        platform: target.platform.clone(),
        sources: describe(sources),
    }
}
