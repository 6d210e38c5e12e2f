//! Names for module packages that can never change, and how such a package is kept here and in the remote cache.

use std::fs::File;
use std::io::BufReader;
use std::sync::Arc;

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::model::content_id::ContentId;
use crate::model::digest::Digest;
use crate::model::limits;
use crate::model::package_hash::PackageHash;
use crate::query::means::Means;
use crate::scheduler::{Action, Memory};
use crate::source::archive::tar::{self, TarLinks};
use crate::source::oci::Layer;
use crate::source::remote_cache::RemoteCache;
use crate::store::builder::PackageBuilder;
use crate::store::disk;
use crate::store::package::Package;

/// Addresses are masked: the version, commit or checksum is what fixes the content.
///
/// A variant's position is part of its key, so new ones go last.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub enum Pin {
    /// The archive that a registry names for a version. `service` is a `host` block's URL.
    RegistryVersion {
        package: String,
        version: String,
        service: Option<String>,
    },
    /// What the location of the registry version with this key led to in the end.
    LocationOf(Digest),
    /// Never asked for: it does not say which git settings shaped the files.
    BareCommit {
        url: String,
        id: String,
    },
    Checksum {
        url: String,
        checksum: Digest,
    },
    /// `remote` covers where the address really leads, and the settings that shape a checkout.
    Checkout {
        remote: Digest,
        id: String,
    },
    /// One folder of another package.
    Part {
        package: Digest,
        folder: String,
    },
    /// Files with this `h1:`, which a module lock names. They are not from git.
    Files {
        origin: String,
        hash: PackageHash,
    },
    /// The registry version with this key, for an engine that knows direct downloads and so may be led elsewhere.
    DirectVersion(Digest),
    /// A zip in an OCI registry. Any repository that has its digest has these files.
    OciLayer(Layer),
}

#[derive(Serialize, Deserialize)]
pub struct Pinned {
    pub package: Digest,
    /// For a registry version, where the registry says that the module lies.
    pub subdir: String,
}

impl Action for Pin {
    type Record = Pinned;
    const NAME: &'static str = "module package 1";
}

impl Pin {
    pub fn may_be_from_git(&self) -> bool {
        matches!(
            self,
            Self::BareCommit { .. } | Self::Checkout { .. } | Self::Part { .. }
        )
    }

    /// The commit, if the package is all of one and the pin has its full id.
    pub fn commit(&self) -> Option<ContentId> {
        match self {
            Self::BareCommit { id, .. } | Self::Checkout { id, .. } => ContentId::parse_commit(id),
            _ => None,
        }
    }

    pub(super) fn restore(&self, memory: &Memory) -> Option<Arc<Package>> {
        memory.package(memory.load(self)?.package)
    }

    pub(super) fn remember(&self, package: &Package, subdir: &str, memory: &Memory) {
        memory.save(
            self,
            &Pinned {
                package: package.id,
                subdir: subdir.to_owned(),
            },
        );
    }

    pub(super) fn download(&self, remote: &RemoteCache, means: &Means) -> Option<Arc<Package>> {
        let (record, blob) = remote.record(&means.http, self.key())?;
        let pinned: Pinned = serde_json::from_slice(&record).ok()?;
        let file = remote.download(&means.http, &means.cache, blob?)?;
        let archive = GzDecoder::new(BufReader::new(File::open(file.path()).ok()?));
        let mut builder = PackageBuilder::packed(&means.cache, limits::UNPACKED_MODULE).ok()?;
        tar::unpack(archive, &mut builder, TarLinks::Stay).ok()?;
        let package = builder.publish(&means.cache).ok()?;
        (package.id == pinned.package).then(|| Arc::new(package))
    }

    pub(super) fn upload(
        &self,
        package: &Package,
        subdir: &str,
        remote: &RemoteCache,
        means: &Means,
    ) -> Option<()> {
        let file = means.cache.scratch().ok()?;
        let mut archive = GzEncoder::new(
            disk::create_file(file.path(), 0o666).ok()?,
            Compression::fast(),
        );
        tar::pack(package, &mut archive).ok()?;
        archive.finish().ok()?;
        let record = serde_json::to_vec(&Pinned {
            package: package.id,
            subdir: subdir.to_owned(),
        })
        .ok()?;
        remote.store_record(
            &means.http,
            &means.cache,
            self.key(),
            &record,
            Some(file.path()),
        )
    }
}
