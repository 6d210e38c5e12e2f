//! The tasks behind a registry module: its versions, and one version's package.

use std::sync::Arc;

use serde::Serialize;

use super::Fetched;
use super::download::DownloadModule;
use super::pinned::Pin;
use crate::model::diagnostic::Result;
use crate::model::module_source::RegistryPackage;
use crate::model::module_version::ModuleVersion;
use crate::scheduler::action_cache::Action;
use crate::scheduler::{Pool, Task};
use crate::source::module_registry;
use crate::task::registry::Discover;
use crate::task::{Context, Runtime, kind};

#[derive(Serialize)]
pub struct ModuleVersions(pub RegistryPackage);

impl Task<Arc<Runtime>> for ModuleVersions {
    type Output = Arc<Vec<ModuleVersion>>;
    const KIND: &'static str = kind::FETCH_VERSIONS;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.0.to_string()
    }

    async fn run(self, cx: Context) -> Result<Self::Output> {
        cx.because("a version is chosen afresh");
        let registry = cx.spawn(Discover(self.0.host.clone())).await?;
        Ok(Arc::new(module_registry::versions(
            &cx.http, &registry, &self.0,
        )?))
    }
}

#[derive(Clone, Serialize)]
pub struct RegistryModule {
    pub package: RegistryPackage,
    pub version: ModuleVersion,
}

impl RegistryModule {
    pub fn pin(&self, cx: &Context) -> Pin {
        let service = cx
            .settings
            .cli
            .services
            .get(&self.package.host)
            .and_then(|services| services.get("modules.v1"))
            .cloned();
        Pin::RegistryVersion {
            package: self.package.to_string(),
            version: self.version.to_string(),
            service,
        }
    }
}

/// The package, and the module's folder in it.
pub type Located = (Fetched, String);

/// Looks in the store and the remote cache only.
#[derive(Serialize)]
pub struct CachedModule(pub RegistryModule);

impl Task<Arc<Runtime>> for CachedModule {
    type Output = Option<Located>;
    const KIND: &'static str = kind::VERIFY;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        self.0.label()
    }

    async fn run(self, cx: Context) -> Result<Option<Located>> {
        let pin = self.0.pin(&cx);
        let mut found = pin.in_store(&cx);
        if found.is_none() && cx.remote_for_reading().is_some() {
            cx.move_to(Pool::Io).await;
            found = pin.in_remote_cache(&cx);
        } else {
            cx.answered_from_cache();
        }
        Ok(found.map(|(package, subdir)| (Fetched::Stored(package), subdir)))
    }
}

impl Task<Arc<Runtime>> for RegistryModule {
    type Output = Located;
    const KIND: &'static str = kind::DOWNLOAD;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("{} {}", self.package, self.version)
    }

    async fn run(self, cx: Context) -> Result<Located> {
        cx.because("it is not in the store");
        let (registry, pin) = (
            cx.spawn(Discover(self.package.host.clone())).await?,
            self.pin(&cx),
        );
        let location = module_registry::location(
            &cx.http,
            &registry,
            &self.package,
            &self.version,
            cx.settings.dialect(),
        )?;
        let fetched = cx
            .spawn(DownloadModule {
                address: location.package.normal_form().expose().to_owned(),
                location_of: Some(pin.key()),
                hops: 0,
            })
            .await?;
        if let Fetched::Stored(package) = &fetched {
            pin.remember(&cx, package, &location.subdir);
        }
        Ok((fetched, location.subdir))
    }
}
