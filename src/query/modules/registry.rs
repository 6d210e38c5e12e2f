//! A registry module: its versions, the choice among them, and one version's package.

use std::sync::Arc;

use futures_util::future::join;
use serde::{Deserialize, Serialize};

use super::address::{self, Route};
use super::direct;
use super::package::{ModuleContent, Pinning};
use super::pin::Pin;
use crate::model::digest::Digest;
use crate::model::engine::Release;
use crate::model::module_source::{RegistryPackage, RemoteSource};
use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::slash_path;
use crate::model::task_kind::Kind;
use crate::query::error::{ModuleFetchError, QueryError};
use crate::query::means::{Context, Means};
use crate::query::registry::RegistryHost;
use crate::scheduler::{Action, ForOneRun, InStore, Memory, Pool, Query, Remembered, Shared};
use crate::source::module_registry::{self, Location};
use crate::source::remote_cache::RemoteCache;

/// The newest version that fits, with its package.
#[derive(Clone, Hash)]
pub struct SelectModule {
    pub registry: RegistryHost,
    pub package: RegistryPackage,
    pub constraints: ModuleConstraints,
    pub route: Route,
    /// A remembered version that came from an OCI registry is located again, as its tag may have moved.
    pub resolves_oci_tags: bool,
}

/// A version's package, and the module's folder in it.
#[derive(Clone)]
pub struct Located {
    pub content: ModuleContent,
    pub subdir: String,
}

impl Query<Means> for SelectModule {
    type Answer = (ModuleVersion, Located);
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Select;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{} {}", self.package, self.constraints)
            .trim_end()
            .to_owned()
    }

    async fn run(&self, cx: &Context) -> Result<Self::Answer, QueryError> {
        // An exact version needs no list if it is stored, and otherwise its package need not wait for one.
        let exact = self.constraints.exact().map(std::slice::from_ref);
        if let Some(version) = exact.and_then(|only| self.newest(only))
            && let Some(located) = cx.ask(self.version(version)).await?
        {
            return Ok((version.clone(), located));
        }
        let version = self.newest_listed(cx).await?;
        match cx.ask(self.version(&version)).await? {
            Some(located) => Ok((version, located)),
            None => Err(self.none_fits(&[])),
        }
    }
}

impl SelectModule {
    /// The choice alone, without its package.
    pub(super) async fn newest_listed(&self, cx: &Context) -> Result<ModuleVersion, QueryError> {
        let listed = cx
            .ask(ModuleVersions {
                registry: self.registry.clone(),
                package: self.package.clone(),
            })
            .await?;
        let newest = self.newest(&listed).cloned();
        newest.ok_or_else(|| self.none_fits(&listed))
    }

    fn none_fits(&self, listed: &[ModuleVersion]) -> QueryError {
        let newest = ModuleConstraints::default().newest(listed, false);
        let error = ModuleFetchError::NoMatchingVersion {
            package: self.package.clone(),
            constraints: self.constraints.clone(),
            newest: newest.cloned().map(Box::new),
        };
        error.into()
    }

    fn newest<'a>(&self, listed: &'a [ModuleVersion]) -> Option<&'a ModuleVersion> {
        self.constraints
            .newest(listed, self.route.dialect().v_may_name_prerelease)
    }

    pub fn locate(&self, version: &ModuleVersion) -> Locate {
        Locate {
            registry: self.registry.clone(),
            package: self.package.clone(),
            version: version.clone(),
            since: self.route.since,
        }
    }

    fn version(&self, version: &ModuleVersion) -> ModuleRelease {
        ModuleRelease {
            locate: self.locate(version),
            route: self.route.clone(),
            resolves_oci_tags: self.resolves_oci_tags,
        }
    }
}

#[derive(Hash)]
pub struct ModuleVersions {
    pub registry: RegistryHost,
    pub package: RegistryPackage,
}

impl Query<Means> for ModuleVersions {
    type Answer = Arc<[ModuleVersion]>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.package.to_string()
    }

    fn host(&self) -> Option<String> {
        self.registry.host()
    }

    async fn run(&self, cx: &Context) -> Result<Self::Answer, QueryError> {
        cx.because("a version is chosen afresh, or its package is not in the store");
        let registry = cx.ask(self.registry.clone()).await?;
        Ok(module_registry::versions(&cx.means().http, &registry, &self.package)?.into())
    }
}

/// Where the registry says that a version lies. The address may be signed, and expire.
#[derive(Clone, Hash)]
pub struct Locate {
    pub(super) registry: RegistryHost,
    pub(super) package: RegistryPackage,
    pub(super) version: ModuleVersion,
    /// Names the engine's dialect.
    since: Release,
}

impl Locate {
    /// The version's package, if this machine remembers one. It makes no request.
    pub(super) async fn recall(
        &self,
        cx: &Context,
        route: &Route,
    ) -> Result<Option<Located>, QueryError> {
        let release = ModuleRelease {
            locate: self.clone(),
            route: route.clone(),
            resolves_oci_tags: false,
        };
        Ok(cx.recall(release).await?.flatten())
    }
}

impl Query<Means> for Locate {
    type Answer = Location;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("location of {} {}", self.package, self.version)
    }

    fn host(&self) -> Option<String> {
        self.registry.host()
    }

    async fn run(&self, cx: &Context) -> Result<Location, QueryError> {
        let registry = cx.ask(self.registry.clone()).await?;
        let dialect = self.registry.flavor.dialect_of(self.since);
        Ok(module_registry::location(
            &cx.means().http,
            &registry,
            &self.package,
            &self.version,
            dialect,
        )?)
    }
}

/// One version's package. `None` if the registry does not list that version.
#[derive(Hash)]
struct ModuleRelease {
    locate: Locate,
    route: Route,
    resolves_oci_tags: bool,
}

/// A version that git delivered is another package under other git settings. One from an archive is the same.
#[derive(Serialize)]
struct ReleaseKey {
    version: Pin,
    git_settings: Option<Digest>,
}

#[derive(Serialize, Deserialize)]
struct ReleaseRecord {
    pin: Pin,
    subdir: String,
}

impl Action for ReleaseKey {
    type Record = ReleaseRecord;
    const NAME: &'static str = "module release 1";
}

impl ModuleRelease {
    fn pin(&self) -> Pin {
        let version = Pin::RegistryVersion {
            package: self.locate.package.to_string(),
            version: self.locate.version.to_string(),
            service: self.locate.registry.configured_url("modules.v1"),
        };
        match self.route.dialect().downloads_modules_directly {
            true => Pin::DirectVersion(version.key()),
            false => version,
        }
    }

    fn must_ask_again(&self, remembered: &Pin) -> bool {
        self.resolves_oci_tags && matches!(remembered, Pin::OciLayer(_))
    }

    /// The keys that an answer may be under.
    fn keys(&self) -> impl Iterator<Item = ReleaseKey> {
        let by_git = self.route.git.fingerprint().map(Some);
        by_git
            .into_iter()
            .chain([None])
            .map(|git_settings| ReleaseKey {
                version: self.pin(),
                git_settings,
            })
    }

    fn record(&self, located: &Located) -> Option<(ReleaseKey, ReleaseRecord)> {
        let ModuleContent::Stored { pin: Some(pin), .. } = &located.content else {
            return None;
        };
        let git_settings = match pin {
            Pin::Checkout { .. } | Pin::Part { .. } => Some(self.route.git.fingerprint()?),
            _ => None,
        };
        let record = ReleaseRecord {
            pin: pin.clone(),
            subdir: located.subdir.clone(),
        };
        Some((
            ReleaseKey {
                version: self.pin(),
                git_settings,
            },
            record,
        ))
    }

    /// Before there were release records, a version's pin stood for its package even if git had delivered it.
    /// A `LocationOf` beside it shows that git had not.
    fn record_of_older_cache(&self, memory: &Memory) -> Option<ReleaseRecord> {
        let pin = self.pin();
        memory.load(&Pin::LocationOf(pin.key()))?;
        let subdir = memory.load(&pin)?.subdir;
        Some(ReleaseRecord { pin, subdir })
    }

    async fn fetch(&self, cx: &Context) -> Result<Located, QueryError> {
        let RemoteSource { package, subdir } = match cx.ask(self.locate.clone()).await? {
            Location::Source(source) => source,
            Location::Direct { url, takes_token } => {
                let registry = takes_token.then_some(&self.locate.registry);
                let content = direct::fetch(cx, url, registry, Some(self.pin().into())).await?;
                return Ok(Located {
                    content,
                    subdir: String::new(),
                });
            }
        };
        let pinning = Pinning {
            pin: self.pin(),
            subdir: subdir.clone(),
        };
        let content = address::fetch_location(cx, &package, &self.route, Some(pinning)).await?;
        Ok(Located { content, subdir })
    }
}

impl Query<Means> for ModuleRelease {
    type Answer = Option<Located>;
    type Memo = InStore;
    const KIND: Kind = Kind::Download;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{} {}", self.locate.package, self.locate.version)
    }

    async fn run(&self, cx: &Context) -> Result<Option<Located>, QueryError> {
        let Locate {
            registry,
            package,
            version,
            ..
        } = &self.locate;
        let listing = cx.ask(ModuleVersions {
            registry: registry.clone(),
            package: package.clone(),
        });
        let (listed, located) = join(listing, self.fetch(cx)).await;
        match listed?.contains(version) {
            true => located.map(Some),
            false => Ok(None),
        }
    }
}

impl Remembered<Means> for ModuleRelease {
    fn restore(&self, memory: &Memory) -> Option<Option<Located>> {
        let record = self.keys().find_map(|key| memory.load(&key));
        let ReleaseRecord { pin, subdir } =
            record.or_else(|| self.record_of_older_cache(memory))?;
        if self.must_ask_again(&pin) {
            return None;
        }
        let content = ModuleContent::Stored {
            package: pin.restore(memory)?,
            pin: Some(pin),
        };
        Some(Some(Located { content, subdir }))
    }

    fn remember(&self, answer: &Option<Located>, memory: &Memory) {
        let Some(located) = answer else { return };
        let (Some((key, record)), Some(package)) =
            (self.record(located), located.content.package())
        else {
            return;
        };
        // After a download from the remote cache, no other query has saved the package's own record.
        let is_version = matches!(
            record.pin,
            Pin::RegistryVersion { .. } | Pin::DirectVersion(_)
        );
        record.pin.remember(
            package,
            if is_version { &record.subdir } else { "" },
            memory,
        );
        memory.save(&key, &record);
    }
}

impl Shared<Means> for ModuleRelease {
    /// The package's own query takes the lock.
    fn lock_key(&self) -> Option<Digest> {
        None
    }

    fn download(&self, remote: &RemoteCache, cx: &Context) -> Option<Option<Located>> {
        let (json, _) = self
            .keys()
            .find_map(|key| remote.record(&cx.means().http, key.key()))?;
        let ReleaseRecord { pin, subdir } = serde_json::from_slice(&json).ok()?;
        if slash_path::escapes(&slash_path::clean(&subdir)) || self.must_ask_again(&pin) {
            return None;
        }
        let content = ModuleContent::Stored {
            package: pin.download(remote, cx.means())?,
            pin: Some(pin),
        };
        Some(Some(Located { content, subdir }))
    }

    fn upload(&self, answer: &Option<Located>, remote: &RemoteCache, cx: &Context) {
        let Some((key, record)) = answer.as_ref().and_then(|located| self.record(located)) else {
            return;
        };
        if let Ok(json) = serde_json::to_vec(&record) {
            remote.store_record(&cx.means().http, &cx.means().cache, key.key(), &json, None);
        }
    }
}
