//! Providers' zips as files, for `providers mirror`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::offer::SignedOffer;
use super::zip::check_digest;
use crate::model::digest::Digest;
use crate::model::file_error::IoContext;
use crate::model::package_hash::PackageHash;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means};
use crate::query::registry::RegistryHost;
use crate::scheduler::{Action, ForOneRun, Memory, OnDisk, Pool, Query, Remembered, Unkeyed};
use crate::source::archive;
use crate::source::provider_registry::{SigningRules, Target};
use crate::store::disk;

/// Sees to it that `path`, in a mirror's folder, holds the authenticated zip. `None` if the registry has none.
#[derive(Hash)]
pub struct MirrorZip {
    pub registry: RegistryHost,
    pub target: Target,
    pub rules: SigningRules,
    pub path: PathBuf,
}

#[derive(Clone)]
pub struct Mirrored {
    pub was_downloaded: bool,
    /// What the index lists for the zip. `None` if that is to be an `h1:` computed from it.
    pub hashes: Option<BTreeSet<PackageHash>>,
}

impl Query<Means> for MirrorZip {
    type Answer = Option<Mirrored>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Download;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.target.to_string()
    }

    fn host(&self) -> Option<String> {
        self.registry.host()
    }

    async fn run(&self, cx: &Context) -> Result<Option<Mirrored>, QueryError> {
        let Some(signed) = SignedOffer::ask(cx, &self.registry, &self.target, self.rules).await?
        else {
            return Ok(None);
        };
        signed.authenticate(cx)?;
        let offer = &signed.offer;
        let check_size = |path: &Path| -> Result<(), QueryError> {
            Ok(offer.check_size(path.metadata().context("read", path)?.len())?)
        };
        let listed = offer
            .packages
            .own_hashes
            .iter()
            .cloned()
            .chain([PackageHash::of_zip(offer.zip)]);
        let hashes = self.rules.checks_packages.then(|| listed.collect());
        if disk::hash_file(&self.path).is_ok_and(|digest| digest == signed.offer.zip) {
            check_size(&self.path)?;
            return Ok(Some(Mirrored {
                was_downloaded: false,
                hashes,
            }));
        }

        let means = cx.means();
        let folder = self.path.parent().unwrap_or(&self.path);
        disk::create_folders(folder)?;
        means.cache.sweep(folder);
        let staged = means.cache.staging(folder)?;
        let request = means.download_request(signed.offer.download_url.clone());
        let mut download = means.http.download(request, means.announce(self.label()))?;
        check_digest(
            signed.offer.zip,
            archive::save(&mut download, staged.path(), drop)?,
        )?;
        check_size(staged.path())?;
        staged.rename_to(&self.path)?;
        Ok(Some(Mirrored {
            was_downloaded: true,
            hashes,
        }))
    }
}

/// A zip's own `h1:`.
#[derive(Hash, Serialize)]
pub struct ZipHash {
    pub zip: Digest,
    #[serde(skip)]
    pub path: Unkeyed<PathBuf>,
}

impl Action for ZipHash {
    type Record = PackageHash;
    const NAME: &'static str = "zip h1 1";
}

impl Query<Means> for ZipHash {
    type Answer = PackageHash;
    type Memo = OnDisk;
    const KIND: Kind = Kind::Verify;
    const POOL: Pool = Pool::Bulk;

    fn label(&self) -> String {
        self.path.display().to_string()
    }

    async fn run(&self, _: &Context) -> Result<PackageHash, QueryError> {
        Ok(archive::zip::hash(&self.path)?)
    }
}

impl Remembered<Means> for ZipHash {
    fn restore(&self, memory: &Memory) -> Option<PackageHash> {
        memory.load(self)
    }

    fn remember(&self, h1: &PackageHash, memory: &Memory) {
        memory.save(self, h1);
    }
}
