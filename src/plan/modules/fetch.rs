//! From a source that is not local to its package in the store.

use super::error::ModuleError;
use crate::model::module_source::{ModuleSource, RegistryPackage};
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::query::modules::{self, ModuleContent, Route, SelectModule, subdir};

pub(in crate::plan) struct Fetched {
    pub content: ModuleContent,
    /// The module's folder in the package.
    pub subdir: String,
    pub version: Option<ModuleVersion>,
}

/// `key` tells git which folder the engine would clone to.
pub(in crate::plan) async fn fetch(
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
            let subdir = expand_subdir(inputs, key, &content, &remote.subdir)?;
            Ok(Fetched {
                content,
                subdir,
                version: None,
            })
        }
        ModuleSource::Registry { package, subdir } => {
            let select = select(inputs, package, constraints, route(inputs, key).await);
            let (version, located) = inputs.cx.ask(select).await?;
            let subdir = slash_path::join(&located.subdir, subdir);
            Ok(Fetched {
                content: located.content,
                subdir,
                version: Some(version),
            })
        }
    }
}

/// The folder of `content` that a source's subdirectory names.
pub(super) fn expand_subdir(
    inputs: &Inputs,
    key: &str,
    content: &ModuleContent,
    pattern: &str,
) -> Result<String, Problems> {
    let top = inputs.reader.root.on_disk(&inputs.data_dir().module(key));
    Ok(subdir::expand(&content.location(top), pattern)?)
}

pub(super) fn select(
    inputs: &Inputs,
    package: &RegistryPackage,
    constraints: &ModuleConstraints,
    route: Route,
) -> SelectModule {
    let registry = inputs.registry(&package.host);
    SelectModule {
        package: RegistryPackage {
            host: registry.host.clone(),
            path: package.path.clone(),
        },
        registry,
        constraints: constraints.clone(),
        route,
    }
}

pub(in crate::plan) async fn route(inputs: &Inputs, key: &str) -> Route {
    let root = &inputs.reader.root;
    let clone_folder = root.on_disk(&inputs.data_dir().module(key));
    let git = modules::clone_settings(&inputs.cx, root.path.clone(), clone_folder).await;
    Route {
        flavor: inputs.engine.flavor,
        git,
    }
}
