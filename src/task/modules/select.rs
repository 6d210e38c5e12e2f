//! The select task for modules: from a call's source and constraints to a package and a folder in it.

use std::sync::Arc;

use serde::Serialize;

use super::download::DownloadModule;
use super::registry::{CachedModule, Located, ModuleVersions, RegistryModule};
use super::{Fetched, subdir};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::module_source::{RegistryPackage, RemoteSource};
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::slash_path;
use crate::scheduler::{Pool, Task};
use crate::task::{Context, Runtime, kind};

pub struct Selected {
    pub package: Fetched,
    pub subdir: String,
    pub version: Option<ModuleVersion>,
}

pub async fn from_remote(cx: &Context, source: &RemoteSource) -> Result<Selected> {
    let package = cx
        .spawn(DownloadModule {
            address: source.package.normal_form().expose().to_owned(),
            location_of: None,
            hops: 0,
        })
        .await?;
    Ok(Selected {
        subdir: subdir::expand(package.folder(), &source.subdir)?,
        package,
        version: None,
    })
}

pub async fn from_registry(
    cx: &Context,
    package: &RegistryPackage,
    subdir: &str,
    constraints: ModuleConstraints,
) -> Result<Selected> {
    let (version, (package, inner)) = cx
        .spawn(SelectModule {
            package: package.clone(),
            constraints,
        })
        .await?;
    Ok(Selected {
        package,
        subdir: slash_path::join(&inner, subdir),
        version: Some(version),
    })
}

#[derive(Serialize)]
struct SelectModule {
    package: RegistryPackage,
    constraints: ModuleConstraints,
}

impl Task<Arc<Runtime>> for SelectModule {
    type Output = (ModuleVersion, Located);
    const KIND: &'static str = kind::SELECT;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{} {}", self.package, self.constraints)
            .trim_end()
            .to_owned()
    }

    async fn run(self, cx: Context) -> Result<Self::Output> {
        let Self {
            package,
            constraints,
        } = self;
        let module = |version: &ModuleVersion| RegistryModule {
            package: package.clone(),
            version: version.clone(),
        };
        let newest =
            |listed| constraints.newest(listed, cx.settings.dialect().v_may_name_prerelease);
        if let Some(version) = constraints
            .exact()
            .and_then(|exact| newest(std::slice::from_ref(exact)))
        {
            if let Some(located) = cx.spawn(CachedModule(module(version))).await? {
                cx.answered_from_cache();
                return Ok((version.clone(), located));
            }
            // The list will almost surely have it, so its package need not wait for the list.
            cx.spawn(module(version));
        }
        let listed = cx.spawn(ModuleVersions(package.clone())).await?;
        let version = constraints.newest(&listed, cx.settings.dialect().v_may_name_prerelease).ok_or_else(|| {
            let latest =
                ModuleConstraints::default().newest(&listed, false).map_or("none".to_owned(), ToString::to_string);
            Diagnostic::error(
                "No matching module version",
                format!("No version of {package} fits \"{constraints}\". The newest release is {latest}."),
            )
            .hint("change the call's version; a prerelease must be named exactly")
        })?;
        let located = match cx.spawn(CachedModule(module(version))).await? {
            Some(located) => located,
            None => cx.spawn(module(version)).await?,
        };
        Ok((version.clone(), located))
    }
}
