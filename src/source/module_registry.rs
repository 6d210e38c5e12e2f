//! The module registry protocol.

use serde::Deserialize;

use super::http::{Http, HttpUrl, Reply, parse_url};
use super::registry::{Registry, RegistryError, ReplyFault, require_remote};
use crate::model::engine::Dialect;
use crate::model::module_source::{ModuleSource, RegistryPackage, RemoteSource};
use crate::model::module_version::ModuleVersion;
use crate::model::secret_url::SecretUrl;

pub fn versions(
    http: &Http,
    registry: &Registry,
    package: &RegistryPackage,
) -> Result<Vec<ModuleVersion>, RegistryError> {
    #[derive(Deserialize)]
    struct Listing {
        modules: Vec<Module>,
    }
    #[derive(Deserialize)]
    struct Module {
        versions: Option<Vec<Listed>>,
    }
    #[derive(Deserialize)]
    struct Listed {
        #[serde(default)]
        version: String,
    }
    let reply = request(http, registry, package, "versions")?;
    let module = reply
        .json::<Listing>()?
        .modules
        .into_iter()
        .next()
        .ok_or_else(|| ReplyFault::NoModule.in_reply(&reply))?;
    Ok(module
        .versions
        .iter()
        .flatten()
        .filter_map(|listed| ModuleVersion::parse(&listed.version))
        .collect())
}

/// Where a version's package lies.
#[derive(Clone)]
pub enum Location {
    Source(RemoteSource),
    /// A plain URL of an archive, in which nothing has a meaning for the client.
    Direct {
        url: HttpUrl,
        takes_token: bool,
    },
}

pub fn location(
    http: &Http,
    registry: &Registry,
    package: &RegistryPackage,
    version: &ModuleVersion,
    dialect: &Dialect,
) -> Result<Location, RegistryError> {
    #[derive(Default, Deserialize)]
    struct Body {
        location: Option<String>,
        use_registry_credentials: Option<serde_json::Value>,
    }
    let reply = request(http, registry, package, &format!("{version}/download"))?;
    let body = if dialect.reads_location_from_body && reply.status == 200 {
        reply.json()?
    } else {
        Body::default()
    };
    let location = body
        .location
        .as_deref()
        .filter(|text| !text.is_empty())
        .or(reply.header("X-Terraform-Get"))
        .ok_or_else(|| ReplyFault::NoLocation.in_reply(&reply))?;
    if dialect.downloads_modules_directly
        && let Some(takes_token) = body
            .use_registry_credentials
            .and_then(|value| value.as_bool())
    {
        let url = parse_url(location, Some(&reply.url))?;
        return match url.fragment() {
            Some(_) => Err(ReplyFault::FragmentInLocation.in_reply(&reply)),
            None => Ok(Location::Direct { url, takes_token }),
        };
    }
    let is_relative = ["/", "./", "../"]
        .iter()
        .any(|start| location.starts_with(start));
    let location = if is_relative {
        parse_url(location, Some(&reply.url))?.as_written()
    } else {
        location.to_owned()
    };
    let source = match ModuleSource::parse(&location, &package.host) {
        Ok(ModuleSource::Remote(source)) => require_remote(source),
        Ok(_) => Err(ReplyFault::LocationNotRemote(SecretUrl::new(location))),
        Err(reason) => Err(ReplyFault::InvalidSource(reason)),
    };
    source
        .map(Location::Source)
        .map_err(|fault| fault.in_reply(&reply))
}

fn request(
    http: &Http,
    registry: &Registry,
    package: &RegistryPackage,
    endpoint: &str,
) -> Result<Reply, RegistryError> {
    let base = registry.service("modules.v1")?;
    let path = format!(
        "{}/{}/{endpoint}",
        base.path().trim_end_matches('/'),
        package.path
    );
    let reply = registry.request(http, base.with_path(&path))?;
    reply.ok_or_else(|| RegistryError::ModuleNotFound {
        host: package.host.clone(),
        path: format!("{}/{endpoint}", package.path),
    })
}
