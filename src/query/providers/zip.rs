//! A provider's zip, unpacked into the store. Downloading, hashing and unpacking overlap on one stream of bytes.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::oci::ProviderLayer;
use crate::source::http::HttpUrl;
use serde::{Deserialize, Serialize};

use super::offer::SignedOffer;
use crate::model::digest::Digest;
use crate::model::file_error::IoContext;
use crate::model::package_hash::PackageHash;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::file_digest::remember_seals;
use crate::query::means::{Context, Means, Transfer};
use crate::scheduler::{
    Action, InStore, Memory, Outcome, Pool, Query, Remembered, Shared, Unkeyed,
};
use crate::source::archive::{self, Received};
use crate::source::checksums::ChecksumError;
use crate::source::provider_registry::Target;
use crate::source::remote_cache::RemoteCache;
use crate::store::Scratch;
use crate::store::package::Package;

#[derive(Hash)]
pub struct ProviderZip {
    target: Target,
    origin: ZipOrigin,
    /// Whether the package is wanted, and not only its hashes.
    is_stored: bool,
    /// The zip itself, kept until it has been offered to the remote cache.
    downloaded: Unkeyed<OnceLock<Scratch>>,
}

/// Where the zip comes from, and what it is held to.
#[derive(Hash)]
pub enum ZipOrigin {
    Registry(Arc<SignedOffer>),
    /// A mirror names no checksum that must be the zip's own, so `release` stands for it.
    NetworkMirror {
        url: HttpUrl,
        listed: Vec<PackageHash>,
        release: Digest,
    },
    Oci(ProviderLayer),
    File {
        zip: Digest,
        path: Unkeyed<PathBuf>,
    },
    /// Only the remote cache is asked, and the lock file must vouch for the very files.
    RemoteCache {
        zip: Digest,
        locked: Vec<PackageHash>,
    },
}

#[derive(Clone)]
pub struct Unzipped {
    pub zip: Digest,
    /// Of the unpacked folder: the one that lock files record.
    pub h1: PackageHash,
    /// Of the zip's own listing, which lock files are also checked against.
    zip_h1: PackageHash,
    /// `None` for a zip that was only hashed, as another platform's mostly is.
    pub package: Option<Arc<Package>>,
}

#[derive(Serialize)]
struct ContentsOf(Digest);

#[derive(Serialize, Deserialize)]
struct Contents {
    h1: PackageHash,
    zip_h1: PackageHash,
    package: Option<Digest>,
}

impl Action for ContentsOf {
    type Record = Contents;
    const NAME: &'static str = "provider zip 1";
    const SURVIVES_REFRESH: bool = true;
}

/// The zip that a network mirror last gave for the release with this key.
#[derive(Serialize)]
struct MirroredAs(Digest);

impl Action for MirroredAs {
    type Record = Digest;
    const NAME: &'static str = "mirrored zip 1";
}

/// The length of the zip with this digest, once it has borne out a registry's word.
#[derive(Serialize)]
struct SizeOf(Digest);

impl Action for SizeOf {
    type Record = u64;
    const NAME: &'static str = "zip size 1";
}

impl Unzipped {
    pub(super) fn restore(zip: Digest, is_stored: bool, memory: &Memory) -> Option<Self> {
        let contents = memory.load(&ContentsOf(zip))?;
        let package = match is_stored {
            true => Some(memory.package(contents.package?)?),
            false => None,
        };
        Some(Self {
            zip,
            h1: contents.h1,
            zip_h1: contents.zip_h1,
            package,
        })
    }

    /// One match is enough, and a list without any known scheme admits everything.
    pub fn matches(&self, hashes: &[PackageHash]) -> bool {
        !hashes.iter().any(PackageHash::is_known_scheme)
            || hashes.iter().any(|hash| self.has_hash(hash))
    }

    /// What a lock entry may know the zip by.
    pub fn zip_hashes(&self) -> Vec<PackageHash> {
        vec![self.zip_h1.clone(), PackageHash::of_zip(self.zip)]
    }

    pub(super) fn has_hash(&self, hash: &PackageHash) -> bool {
        *hash == self.zip_h1 || *hash == PackageHash::of_zip(self.zip)
    }

    /// Whether it would add nothing to a lock entry with these hashes.
    pub fn is_locked_by(&self, locked: &[PackageHash]) -> bool {
        self.matches(locked) && locked.contains(&self.h1)
    }
}

impl ProviderZip {
    pub fn new(target: Target, origin: ZipOrigin, is_stored: bool) -> Self {
        Self {
            target,
            origin,
            is_stored,
            downloaded: Unkeyed::default(),
        }
    }

    fn expected_digest(&self) -> Option<Digest> {
        match &self.origin {
            ZipOrigin::Registry(signed) => Some(signed.offer.zip),
            ZipOrigin::File { zip, .. } | ZipOrigin::RemoteCache { zip, .. } => Some(*zip),
            ZipOrigin::Oci(found) => Some(found.zip),
            ZipOrigin::NetworkMirror { .. } => None,
        }
    }

    fn listed_size(&self) -> Option<(SizeOf, u64)> {
        match &self.origin {
            ZipOrigin::Registry(signed) => {
                Some((SizeOf(signed.offer.zip), signed.offer.packages.size?))
            }
            _ => None,
        }
    }

    /// Nothing is published before the origin's checks have passed.
    fn store(
        &self,
        cx: &Context,
        mut stream: impl Read,
    ) -> Result<(Unzipped, Received), QueryError> {
        let cache = &cx.means().cache;
        let mut received = archive::receive_zip(&mut stream, cache)?;
        drop(stream);
        cx.record_stage(
            Kind::Unpack,
            self.label(),
            received.unpacking.clone(),
            Outcome::Ran,
        );
        if let ZipOrigin::Registry(signed) = &self.origin {
            signed.authenticate(cx)?;
        }
        if let Some(expected) = self.expected_digest() {
            check_digest(expected, received.digest)?;
        }
        if let ZipOrigin::Registry(signed) = &self.origin {
            let path = received.file.path();
            signed
                .offer
                .check_size(path.metadata().context("read", path)?.len())?;
        }

        let (builder, zip_h1) = received.unpacked(cache)?;
        let mut unzipped = Unzipped {
            zip: received.digest,
            h1: builder.h1(),
            zip_h1,
            package: None,
        };
        cx.stage(Kind::Verify, format!("files of {}", self.target), || {
            self.check_files(&unzipped)
        })?;
        if self.is_stored {
            unzipped.package = Some(Arc::new(builder.publish(cache)?));
        }
        Ok((unzipped, received))
    }

    fn check_files(&self, unzipped: &Unzipped) -> Result<(), QueryError> {
        match &self.origin {
            ZipOrigin::NetworkMirror { listed, .. } if !unzipped.matches(listed) => {
                Err(QueryError::NotAsMirrorLists {
                    found: unzipped.h1.clone(),
                    listed: listed.iter().map(ToString::to_string).collect(),
                })
            }
            ZipOrigin::RemoteCache { locked, .. } if !unzipped.is_locked_by(locked) => {
                Err(QueryError::NotStored)
            }
            _ => Ok(()),
        }
    }

    fn url(&self) -> Option<&HttpUrl> {
        match &self.origin {
            ZipOrigin::Registry(signed) => Some(&signed.offer.download_url),
            ZipOrigin::NetworkMirror { url, .. } => Some(url),
            ZipOrigin::Oci(_) | ZipOrigin::File { .. } | ZipOrigin::RemoteCache { .. } => None,
        }
    }
}

pub(super) fn check_digest(expected: Digest, found: Digest) -> Result<(), ChecksumError> {
    if expected == found {
        return Ok(());
    }
    Err(ChecksumError::Mismatch {
        expected: expected.to_string(),
        found: found.to_string(),
    })
}

impl Query<Means> for ProviderZip {
    type Answer = Unzipped;
    type Memo = InStore;
    const KIND: Kind = Kind::Download;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.target.to_string()
    }

    fn host(&self) -> Option<String> {
        match &self.origin {
            ZipOrigin::Oci(found) => Some(found.mirror.repository.host().to_owned()),
            _ => self.url()?.host_str().map(str::to_owned),
        }
    }

    async fn run(&self, cx: &Context) -> Result<Unzipped, QueryError> {
        if let ZipOrigin::File { path, .. } = &self.origin {
            // It is read through a private copy, so the files are those of the digest even if the mirror changes.
            let file = File::open(&path.0).context("read", path)?;
            return Ok(self.store(cx, file)?.0);
        }
        let means = cx.means();
        let (unzipped, received) = if let ZipOrigin::Oci(found) = &self.origin {
            let client = means.oci(&found.mirror.repository, found.mirror.flavor);
            let download = client.download(&found.layer, means.announce(self.label()))?;
            self.store(cx, download)?
        } else {
            let url = self.url().ok_or(QueryError::NotStored)?;
            let request = means.download_request(url.clone());
            let download = means.http.download(request, means.announce(self.label()))?;
            self.store(cx, download)?
        };
        self.downloaded.get_or_init(|| received.file);
        Ok(unzipped)
    }
}

impl Remembered<Means> for ProviderZip {
    fn restore(&self, memory: &Memory) -> Option<Unzipped> {
        if let Some((key, listed)) = self.listed_size()
            && memory.load(&key) != Some(listed)
        {
            return None;
        }
        if let ZipOrigin::NetworkMirror {
            listed, release, ..
        } = &self.origin
        {
            let unzipped =
                Unzipped::restore(memory.load(&MirroredAs(*release))?, self.is_stored, memory)?;
            return listed
                .iter()
                .any(|hash| unzipped.has_hash(hash))
                .then_some(unzipped);
        }
        let unzipped = Unzipped::restore(self.expected_digest()?, self.is_stored, memory)?;
        self.check_files(&unzipped).is_ok().then_some(unzipped)
    }

    fn remember(&self, unzipped: &Unzipped, memory: &Memory) {
        if let Some((key, size)) = self.listed_size() {
            memory.save(&key, &size);
        }
        let key = ContentsOf(unzipped.zip);
        let package = match &unzipped.package {
            Some(package) => {
                remember_seals(package, memory);
                Some(package.id)
            }
            // The same zip may serve this platform too.
            None => memory.load(&key).and_then(|earlier| earlier.package),
        };
        memory.save(
            &key,
            &Contents {
                h1: unzipped.h1.clone(),
                zip_h1: unzipped.zip_h1.clone(),
                package,
            },
        );
        if let ZipOrigin::NetworkMirror { release, .. } = &self.origin {
            memory.save(&MirroredAs(*release), &unzipped.zip);
        }
    }
}

impl Shared<Means> for ProviderZip {
    fn lock_key(&self) -> Option<Digest> {
        match &self.origin {
            ZipOrigin::NetworkMirror { release, .. } => Some(*release),
            _ => self.expected_digest(),
        }
    }

    fn download(&self, remote: &RemoteCache, cx: &Context) -> Option<Unzipped> {
        if matches!(self.origin, ZipOrigin::File { .. }) {
            return None;
        }
        let transfer = Transfer::default();
        let stream = remote.open(&cx.means().http, self.expected_digest()?, transfer.clone())?;
        cx.means().show(self.label(), &transfer);
        Some(self.store(cx, stream).ok()?.0)
    }

    fn upload(&self, _: &Unzipped, remote: &RemoteCache, cx: &Context) {
        if let Some(file) = self.downloaded.get() {
            remote.store_blob(&cx.means().http, file.path());
        }
    }
}
