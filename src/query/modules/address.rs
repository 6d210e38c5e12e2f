//! Picks the kind of source that serves an address. A new kind is a `PackageSource` and an arm in `visit`.

use super::archive::{self, Archive, Transport};
use super::bucket::BucketFolder;
use super::commit::{self, CommitChoice};
use super::git::CloneSettings;
use super::indirection::{self, Follow};
use super::mercurial::MercurialClone;
use super::oci;
use super::package::{FetchPackage, ModuleContent, Pinning};
use super::pin::Pin;
use crate::model::engine::{Dialect, Flavor, Release};
use crate::model::file_address::FileAddress;
use crate::model::limits;
use crate::model::module_source::{Getter, PackageAddress, RemoteSource};
use crate::model::oci_address::{OciModuleAddress, OciReference};
use crate::query::error::{ModuleFetchError, QueryError};
use crate::query::means::Context;
use crate::scheduler::Action;
use crate::source::archive::Format;
use crate::source::git::GitSource;
use crate::source::object_store::Service;

/// All that a root adds to an address that can change what it leads to.
#[derive(Clone, Hash)]
pub struct Route {
    pub flavor: Flavor,
    /// Names the engine's dialect.
    pub since: Release,
    pub git: CloneSettings,
}

impl Route {
    pub(super) fn dialect(&self) -> &'static Dialect {
        self.flavor.dialect_of(self.since)
    }
}

enum Visit {
    Package(ModuleContent),
    /// The reply names another source.
    Elsewhere(RemoteSource),
}

pub async fn fetch(
    cx: &Context,
    address: &PackageAddress,
    route: &Route,
) -> Result<ModuleContent, QueryError> {
    fetch_location(cx, address, route, None).await
}

/// `version` is the registry version whose location this is. It makes even a plain URL's content lasting.
pub(super) async fn fetch_location(
    cx: &Context,
    address: &PackageAddress,
    route: &Route,
    version: Option<Pinning>,
) -> Result<ModuleContent, QueryError> {
    let (whole, subdirs) = follow(cx, address, route, version, CommitChoice::AsWritten).await?;
    narrow(cx, whole, &subdirs).await
}

/// The package at the end of all replies, and the folder that each reply named.
pub(super) async fn follow(
    cx: &Context,
    address: &PackageAddress,
    route: &Route,
    version: Option<Pinning>,
    commit: CommitChoice<'_>,
) -> Result<(ModuleContent, Vec<String>), QueryError> {
    let behind_replies = version
        .as_ref()
        .map(|version| Pin::LocationOf(version.pin.key()).into());
    let mut visited = visit(cx, address, route, version, commit).await?;
    let mut subdirs = Vec::new();
    loop {
        match visited {
            Visit::Package(content) => return Ok((content, subdirs)),
            Visit::Elsewhere(source) => {
                subdirs.push(source.subdir);
                limits::REDIRECTS.check(subdirs.len() as u64, &address.url)?;
                visited = visit(cx, &source.package, route, behind_replies.clone(), commit).await?;
            }
        }
    }
}

pub(super) async fn narrow(
    cx: &Context,
    mut content: ModuleContent,
    subdirs: &[String],
) -> Result<ModuleContent, QueryError> {
    for subdir in subdirs.iter().rev() {
        content = indirection::narrow(cx, content, subdir).await?;
    }
    Ok(content)
}

async fn visit(
    cx: &Context,
    address: &PackageAddress,
    route: &Route,
    pinning: Option<Pinning>,
    commit: CommitChoice<'_>,
) -> Result<Visit, QueryError> {
    let url = &address.url;
    let transport = match &address.getter {
        Getter::Git => {
            return commit::fetch(cx, url, &route.git, commit)
                .await
                .map(Visit::Package);
        }
        Getter::Mercurial => {
            let source = MercurialClone(url.clone());
            return cx
                .ask(FetchPackage { source, pinning })
                .await
                .map(Visit::Package);
        }
        Getter::Http => Transport::Http,
        Getter::File => Transport::File,
        Getter::S3 => Transport::Bucket(Service::S3),
        Getter::Gcs => Transport::Bucket(Service::Gcs),
        Getter::Oci if route.dialect().has_oci => {
            return oci::fetch(cx, url, route.flavor).await.map(Visit::Package);
        }
        Getter::Oci => return Err(ModuleFetchError::EngineWithoutOci.into()),
        Getter::Unknown(name) => return Err(ModuleFetchError::UnknownGetter(name.clone()).into()),
    };
    visit_file_or_folder(cx, transport, &FileAddress::parse(url), route, pinning).await
}

async fn visit_file_or_folder(
    cx: &Context,
    transport: Transport,
    address: &FileAddress,
    route: &Route,
    pinning: Option<Pinning>,
) -> Result<Visit, QueryError> {
    let url = address.url();
    let format = Format::detect(address.path(), address.archive.as_deref(), route.dialect())?;
    if let Some(format) = format {
        let checksum = match &address.checksum {
            Some(written) => Some(archive::resolve_checksum(cx, written, address.path()).await?),
            None => None,
        };
        let source = Archive {
            transport,
            url,
            format,
            checksum,
        };
        let pinning = source.pin().map(Into::into).or(pinning);
        return cx
            .ask(FetchPackage { source, pinning })
            .await
            .map(Visit::Package);
    }
    if address.checksum.is_some() {
        return Err(ModuleFetchError::ChecksumWithoutArchive.into());
    }
    match transport {
        Transport::File => match archive::local_path(&address.location) {
            folder if folder.is_dir() => Ok(Visit::Package(ModuleContent::Linked(folder))),
            missing => Err(ModuleFetchError::NoFolder(missing.display().to_string()).into()),
        },
        Transport::Bucket(service) => {
            let source = BucketFolder { service, url };
            cx.ask(FetchPackage { source, pinning })
                .await
                .map(Visit::Package)
        }
        Transport::Http => cx
            .ask(Follow(address.indirection_url()))
            .await
            .map(Visit::Elsewhere),
    }
}

/// Whether the address can only ever lead to the same files: it names a commit, a digest or a checksum.
pub fn is_immutable(address: &PackageAddress) -> bool {
    let url = &address.url;
    match address.getter {
        Getter::Git => GitSource::parse(url).is_ok_and(|source| source.pinned().is_some()),
        Getter::Oci => OciModuleAddress::parse(url)
            .is_ok_and(|oci| matches!(oci.reference, OciReference::Digest(_))),
        _ => FileAddress::parse(url).has_own_checksum(),
    }
}
