//! A package together with what a module lock says of it, and the way from a source to both.

use std::sync::Arc;

use super::address::{self, Route};
use super::commit::{self, CommitChoice, TagTarget};
use super::direct;
use super::package::ModuleContent;
use super::pin::Pin;
use super::registry::{Locate, Located, SelectModule};
use crate::format::export_index::ExportedModule;
use crate::model::content_id::ContentId;
use crate::model::digest::Digest;
use crate::model::module_source::{Getter, PackageAddress, RemoteSource};
use crate::model::module_version::ModuleVersion;
use crate::model::package_hash::PackageHash;
use crate::model::slash_path;
use crate::query::error::QueryError;
use crate::query::means::Context;
use crate::query::registry::RegistryHost;
use crate::source::module_registry::Location;
use crate::store::package::{Kind, Package};

/// Where a package comes from, once its version is settled.
#[derive(Clone, Hash)]
pub enum PackageOrigin {
    Address(PackageAddress),
    Release(Locate),
}

#[derive(Clone, Hash)]
pub struct Identified {
    pub package: Arc<Package>,
    pub(super) pin: Pin,
    pub id: ContentId,
    /// The module's folder in `package`, as a registry names it.
    pub subdir: String,
    /// The module's folder in what `id` pins. It differs from `subdir` if `package` is one folder of a commit.
    pub locked_subdir: String,
}

/// What a source leads to.
pub enum Traced {
    Package(Identified),
    /// A folder of the user's, which nothing can pin.
    Folder(ModuleContent),
}

impl Identified {
    pub fn content(&self) -> ModuleContent {
        ModuleContent::Stored {
            package: self.package.clone(),
            pin: Some(self.pin.clone()),
        }
    }

    pub(super) fn by_hash(origin: &PackageOrigin, package: Arc<Package>, subdir: &str) -> Self {
        let hash = hash_of(&package);
        Self {
            package,
            pin: Pin::Files {
                origin: origin.name(),
                hash: hash.clone(),
            },
            id: ContentId::Hash(hash),
            subdir: subdir.to_owned(),
            locked_subdir: plain(subdir),
        }
    }

    /// `None` if the record does not fit its package.
    pub fn of_import(record: &ExportedModule, package: Arc<Package>) -> Option<Self> {
        let is_sound = match &record.content {
            ContentId::Hash(hash) => *hash == hash_of(&package),
            ContentId::Commit(id) => ContentId::parse_commit(id).is_some(),
        };
        let is_inside = |subdir: &String| !slash_path::escapes(&slash_path::clean(subdir));
        let pin = match record.content.clone() {
            ContentId::Hash(hash) => Pin::Files {
                origin: record.address.clone(),
                hash,
            },
            ContentId::Commit(id) if record.locked_subdir == plain(&record.subdir) => {
                Pin::BareCommit {
                    url: record.address.clone(),
                    id,
                }
            }
            ContentId::Commit(_) => Pin::Part {
                package: package.id,
                folder: String::new(),
            },
        };
        (is_sound && is_inside(&record.subdir) && is_inside(&record.locked_subdir)).then(|| Self {
            package,
            pin,
            id: record.content.clone(),
            subdir: record.subdir.clone(),
            locked_subdir: record.locked_subdir.clone(),
        })
    }

    /// `None` if the release's pin does not tell whether it is from git, or from which commit.
    pub(super) fn of_release(origin: &PackageOrigin, located: &Located) -> Option<Self> {
        let ModuleContent::Stored { package, pin } = &located.content else {
            return None;
        };
        let pin = pin.as_ref()?;
        if !pin.may_be_from_git() {
            return Some(Self::by_hash(origin, package.clone(), &located.subdir));
        }
        Some(Self {
            package: package.clone(),
            id: pin.commit()?,
            pin: pin.clone(),
            subdir: located.subdir.clone(),
            locked_subdir: plain(&located.subdir),
        })
    }
}

/// The top of a package has one spelling, which is the empty one.
fn plain(subdir: &str) -> String {
    Some(slash_path::clean(subdir))
        .filter(|clean| clean != ".")
        .unwrap_or_default()
}

/// A link counts as a file that holds its target.
pub fn hash_of(package: &Package) -> PackageHash {
    let files = package.entries.iter().filter_map(|entry| {
        let digest = match &entry.kind {
            Kind::Folder => return None,
            Kind::File(facts) => facts.digest,
            Kind::Link(target) => Digest::of(target),
        };
        Some((String::from_utf8_lossy(&entry.name), digest))
    });
    let files: Vec<_> = files.collect();
    PackageHash::of_files(files.iter().map(|(name, digest)| (&**name, *digest)))
}

impl PackageOrigin {
    /// It is masked, and so the same for every login.
    pub(super) fn name(&self) -> String {
        match self {
            Self::Address(address) => address.to_string(),
            Self::Release(release) => format!("{} {}", release.package, release.version),
        }
    }

    fn registry(&self) -> Option<&RegistryHost> {
        match self {
            Self::Address(_) => None,
            Self::Release(release) => Some(&release.registry),
        }
    }

    async fn location(&self, cx: &Context) -> Result<Location, QueryError> {
        match self {
            Self::Address(address) => Ok(Location::Source(RemoteSource {
                package: address.clone(),
                subdir: String::new(),
            })),
            Self::Release(release) => cx.ask(release.clone()).await,
        }
    }

    /// Asks the source what it gives today.
    pub async fn trace(&self, cx: &Context, route: &Route) -> Result<Traced, QueryError> {
        self.trace_to(cx, route, CommitChoice::InFull).await
    }

    /// Its package at `commit`, wherever its ref has moved since.
    pub async fn at_commit(
        &self,
        cx: &Context,
        route: &Route,
        commit: &str,
    ) -> Result<ModuleContent, QueryError> {
        Ok(
            match self
                .trace_to(cx, route, CommitChoice::Locked(commit))
                .await?
            {
                Traced::Package(found) => found.content(),
                Traced::Folder(content) => content,
            },
        )
    }

    pub(super) async fn trace_to(
        &self,
        cx: &Context,
        route: &Route,
        choice: CommitChoice<'_>,
    ) -> Result<Traced, QueryError> {
        let ((whole, folders), subdir) = match self.location(cx).await? {
            Location::Source(RemoteSource { package, subdir }) => (
                address::follow(cx, &package, route, None, choice).await?,
                subdir,
            ),
            Location::Direct { url, takes_token } => {
                let registry = self.registry().filter(|_| takes_token);
                let whole = direct::fetch(cx, url, registry, None).await?;
                ((whole, Vec::new()), String::new())
            }
        };
        let commit = whole.pin().and_then(Pin::commit);
        let content = address::narrow(cx, whole, &folders).await?;
        let Some(package) = content.package().cloned() else {
            return Ok(Traced::Folder(content));
        };
        let Some((id, pin)) = commit.zip(content.pin().cloned()) else {
            return Ok(Traced::Package(Identified::by_hash(self, package, &subdir)));
        };
        let way = folders.iter().rev().chain([&subdir]).map(String::as_str);
        let way: Vec<_> = way.filter(|folder| !folder.is_empty()).collect();
        Ok(Traced::Package(Identified {
            package,
            pin,
            id,
            locked_subdir: plain(&way.join("/")),
            subdir,
        }))
    }

    /// It asks the registry and git, and downloads nothing.
    pub async fn tag_target(&self, cx: &Context, route: &Route) -> Result<TagTarget, QueryError> {
        match self.location(cx).await? {
            Location::Source(RemoteSource { package, .. }) if package.getter == Getter::Git => {
                commit::tag_target(cx, &package.url, &route.git).await
            }
            _ => Ok(TagTarget::NoTag),
        }
    }
}

/// The newest version that fits, and its package. Under `is_upgrade`, what is remembered of a version does not count.
pub async fn trace_newest(
    cx: &Context,
    select: SelectModule,
    is_upgrade: bool,
) -> Result<(ModuleVersion, Traced), QueryError> {
    let route = select.route.clone();
    let (version, located) = match is_upgrade {
        true => (select.newest_listed(cx).await?, None),
        false => {
            let (version, located) = cx.ask(select.clone()).await?;
            (version, Some(located))
        }
    };
    let origin = PackageOrigin::Release(select.locate(&version));
    let traced = match located.and_then(|located| Identified::of_release(&origin, &located)) {
        Some(identified) => Traced::Package(identified),
        None => origin.trace(cx, &route).await?,
    };
    Ok((version, traced))
}
