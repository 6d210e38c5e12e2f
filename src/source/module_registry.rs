//! The module registry protocol.

use serde::Deserialize;

use super::http::{Http, Reply, parse_url};
use super::registry::Registry;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::engine::Dialect;
use crate::model::module_source::{ModuleSource, RegistryPackage, RemoteSource};
use crate::model::module_version::ModuleVersion;

pub fn versions(
    http: &Http,
    registry: &Registry,
    package: &RegistryPackage,
) -> Result<Vec<ModuleVersion>> {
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
        .ok_or_else(|| reply.invalid("it lists no module"))?;
    Ok(module
        .versions
        .iter()
        .flatten()
        .filter_map(|listed| ModuleVersion::parse(&listed.version))
        .collect())
}

pub fn location(
    http: &Http,
    registry: &Registry,
    package: &RegistryPackage,
    version: &ModuleVersion,
    dialect: &Dialect,
) -> Result<RemoteSource> {
    #[derive(Deserialize)]
    struct Body {
        location: Option<String>,
    }
    let reply = request(http, registry, package, &format!("{version}/download"))?;
    let in_body = if dialect.reads_location_from_body && reply.status == 200 {
        reply.json::<Body>()?.location
    } else {
        None
    };
    let location = in_body
        .as_deref()
        .filter(|text| !text.is_empty())
        .or(reply.header("X-Terraform-Get"));
    let location =
        match location.ok_or_else(|| reply.invalid("it names no location in X-Terraform-Get"))? {
            relative
                if ["/", "./", "../"]
                    .iter()
                    .any(|start| relative.starts_with(start)) =>
            {
                parse_url(relative, Some(&reply.url))?.to_string()
            }
            absolute => absolute.to_owned(),
        };
    match ModuleSource::parse(&location, &package.host).map_err(|reason| reply.invalid(reason))? {
        ModuleSource::Remote(source) => Ok(source),
        _ => Err(reply.invalid(format_args!(
            "its location {location:?} is not a remote address"
        ))),
    }
}

fn request(
    http: &Http,
    registry: &Registry,
    package: &RegistryPackage,
    endpoint: &str,
) -> Result<Reply> {
    let mut url = registry.service("modules.v1")?;
    url.set_path(&format!(
        "{}/{}/{endpoint}",
        url.path().trim_end_matches('/'),
        package.path
    ));
    registry.request(http, url)?.ok_or_else(|| {
        Diagnostic::error("Module not found", format!("{} answered 404 for {}/{endpoint}.", package.host, package.path))
            .hint("check the source's spelling; a local folder starts with ./, and a private module needs a token")
    })
}
