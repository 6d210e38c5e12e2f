//! From a source that is not local to its package in the store.

use super::error::ModuleError;
use super::imported::{self, Imported};
use crate::model::module_source::{ModuleSource, RegistryPackage};
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::settings::Upgrade;
use crate::query::modules::{self, ModuleContent, Route, SelectModule, subdir};

pub(in crate::plan) struct Fetched {
    pub content: ModuleContent,
    /// The module's folder in the package.
    pub subdir: String,
    pub version: Option<ModuleVersion>,
}

impl Fetched {
    /// `registry_subdir` is where a registry says that the module lies.
    pub(super) fn new(
        inputs: &Inputs,
        key: &str,
        source: &ModuleSource,
        content: ModuleContent,
        registry_subdir: &str,
        version: Option<ModuleVersion>,
    ) -> Result<Self, Problems> {
        let subdir = match source {
            ModuleSource::Local(_) => String::new(),
            ModuleSource::Remote(remote) => {
                let top = inputs.reader.root.on_disk(&inputs.data_dir().module(key));
                subdir::expand(&content.location(top), &remote.subdir)?
            }
            ModuleSource::Registry { subdir, .. } => slash_path::join(registry_subdir, subdir),
        };
        Ok(Self {
            content,
            subdir,
            version,
        })
    }
}

/// `key` tells git which folder the engine would clone to.
pub(in crate::plan) async fn fetch(
    inputs: &Inputs,
    key: &str,
    source: &ModuleSource,
    constraints: &ModuleConstraints,
) -> Result<Fetched, Problems> {
    let problems = match from_source(inputs, key, source, constraints).await {
        Ok(fetched) => return Ok(fetched),
        Err(problems) => problems,
    };
    let imported = imported::as_chosen(inputs, source, constraints).await;
    let Imported { version, found, .. } = imported.ok_or(problems)?;
    Fetched::new(inputs, key, source, found.content(), &found.subdir, version)
}

async fn from_source(
    inputs: &Inputs,
    key: &str,
    source: &ModuleSource,
    constraints: &ModuleConstraints,
) -> Result<Fetched, Problems> {
    match source {
        ModuleSource::Local(path) => Err(ModuleError::NoFolder(path.clone()).into()),
        ModuleSource::Remote(remote) => {
            let content =
                modules::fetch(&inputs.cx, &remote.package, &route(inputs, key).await).await?;
            Fetched::new(inputs, key, source, content, "", None)
        }
        ModuleSource::Registry { package, .. } => {
            let select = select(inputs, package, constraints, route(inputs, key).await);
            let (version, located) = inputs.cx.ask(select).await?;
            Fetched::new(
                inputs,
                key,
                source,
                located.content,
                &located.subdir,
                Some(version),
            )
        }
    }
}

pub(super) fn select(
    inputs: &Inputs,
    package: &RegistryPackage,
    constraints: &ModuleConstraints,
    route: Route,
) -> SelectModule {
    let registry = inputs.registry(&package.host);
    let options = inputs.options();
    SelectModule {
        package: RegistryPackage {
            host: registry.host.clone(),
            path: package.path.clone(),
        },
        registry,
        constraints: constraints.clone(),
        route,
        resolves_oci_tags: options.upgrade != Upgrade::Nothing && !options.is_offline,
    }
}

pub(in crate::plan) async fn route(inputs: &Inputs, key: &str) -> Route {
    let root = &inputs.reader.root;
    let clone_folder = root.on_disk(&inputs.data_dir().module(key));
    let git = modules::clone_settings(&inputs.cx, root.path.clone(), clone_folder).await;
    Route {
        flavor: inputs.engine.flavor,
        since: inputs.dialect().since,
        git,
    }
}
