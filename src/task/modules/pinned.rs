//! Module packages that can never change, remembered here and in the remote cache.

use std::fs::File;
use std::io::BufReader;
use std::sync::Arc;

use flate2::Compression;
use serde::{Deserialize, Serialize};

use crate::model::diagnostic::Result;
use crate::model::digest::Digest;
use crate::model::{limits, redact, slash_path};
use crate::scheduler::Pool;
use crate::scheduler::action_cache::Action;
use crate::source::archive::tar::{self, TarLinks};
use crate::store::builder::PackageBuilder;
use crate::store::disk;
use crate::store::lock::FileLock;
use crate::store::package::Package;
use crate::task::event::Transfer;
use crate::task::{Context, announce_transfer};

/// Addresses are masked: the version, commit or checksum is what fixes the content.
#[derive(Clone, Serialize)]
pub enum Pin {
    /// With the `host` block's URL, if one stands in for the registry.
    RegistryVersion {
        package: String,
        version: String,
        service: Option<String>,
    },
    /// What the location of a registry version led to. Runs that start together meet at this one.
    LocationOf(Digest),
    Commit {
        remote: Digest,
        id: String,
    },
    Checksum {
        url: String,
        checksum: Digest,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Pinned {
    package: Digest,
    /// Where the registry says that the module lies.
    subdir: String,
}

impl Action for Pin {
    type Answer = Pinned;
    const NAME: &'static str = "module package 1";
}

impl Pin {
    pub fn in_store(&self, cx: &Context) -> Option<(Arc<Package>, String)> {
        let Pinned { package, subdir } = cx.recall(self)?;
        let package = Package::load(&cx.cache, package, cx.scrutiny())?;
        Some((Arc::new(package), subdir))
    }

    /// Blocks.
    pub fn in_remote_cache(&self, cx: &Context) -> Option<(Arc<Package>, String)> {
        let remote = cx.remote_for_reading().filter(|_| self.is_shared())?;
        let (record, blob) = remote.record(&cx.http, self.key())?;
        let pinned = serde_json::from_slice::<Pinned>(&record)
            .ok()
            .filter(|pinned| !slash_path::escapes(&slash_path::clean(&pinned.subdir)))?;
        let (file, mut builder) = (
            remote.download(&cx.http, &cx.cache, blob?)?,
            PackageBuilder::new(&cx.cache, limits::UNPACKED_MODULE).ok()?,
        );
        tar::unpack(
            flate2::bufread::GzDecoder::new(BufReader::new(File::open(file.path()).ok()?)),
            &mut builder,
            TarLinks::Stay,
        )
        .ok()?;
        let package = builder
            .publish(&cx.cache)
            .ok()
            .filter(|package| package.id == pinned.package)?;
        cx.actions.save(self, &pinned);
        cx.because("it was in the remote cache only");
        Some((Arc::new(package), pinned.subdir))
    }

    /// Blocks.
    pub fn remember(&self, cx: &Context, package: &Package, subdir: &str) {
        let pinned = Pinned {
            package: package.id,
            subdir: subdir.to_owned(),
        };
        cx.actions.save(self, &pinned);
        let upload = || {
            let (remote, file) = (
                cx.remote
                    .as_ref()
                    .filter(|remote| remote.is_writable() && self.is_shared())?,
                cx.cache.scratch().ok()?,
            );
            let mut compressed = flate2::write::GzEncoder::new(
                disk::create_file(file.path(), 0o666).ok()?,
                Compression::fast(),
            );
            tar::pack(package, &mut compressed)
                .and_then(|()| compressed.finish())
                .ok()?;
            remote.store_record(
                &cx.http,
                &cx.cache,
                self.key(),
                &serde_json::to_vec(&pinned).ok()?,
                Some(file.path()),
            )
        };
        upload();
    }

    fn is_shared(&self) -> bool {
        !matches!(self, Self::LocationOf(_))
    }
}

/// Has `fetch` build a package, unless `pin` leads to one.
pub async fn fetch_unless_pinned(
    cx: &Context,
    pin: Option<Pin>,
    label: &str,
    fetch: impl FnOnce(&mut PackageBuilder, Transfer) -> Result<()>,
) -> Result<Arc<Package>> {
    if let Some((package, _)) = pin.as_ref().and_then(|pin| pin.in_store(cx)) {
        cx.answered_from_cache();
        return Ok(package);
    }
    cx.move_to(Pool::Io).await;
    match claim(cx, pin, label)? {
        Claimed::Found(package) => Ok(package),
        Claimed::Ours(claim) => claim.fulfil(cx, fetch),
    }
}

pub enum Claimed {
    /// Another process, or the remote cache, had it.
    Found(Arc<Package>),
    Ours(Claim),
}

/// The duty to fetch a package. With a pin, other processes wait meanwhile.
pub struct Claim {
    pin: Option<Pin>,
    transfer: Transfer,
    _lock: Option<FileLock>,
}

/// Blocks.
pub fn claim(cx: &Context, pin: Option<Pin>, label: &str) -> Result<Claimed> {
    let subject = format!("another run to download {}", redact::clean(label));
    let lock = pin
        .as_ref()
        .map(|pin| cx.cache.lock(pin.key(), &subject))
        .transpose()?;
    if let Some((package, _)) = pin
        .as_ref()
        .and_then(|pin| pin.in_store(cx).or_else(|| pin.in_remote_cache(cx)))
    {
        return Ok(Claimed::Found(package));
    }
    cx.because(if pin.is_some() {
        "it is not in the store"
    } else {
        "its address may lead to new content"
    });
    Ok(Claimed::Ours(Claim {
        pin,
        transfer: announce_transfer(cx, label),
        _lock: lock,
    }))
}

impl Claim {
    pub fn fulfil(
        self,
        cx: &Context,
        fetch: impl FnOnce(&mut PackageBuilder, Transfer) -> Result<()>,
    ) -> Result<Arc<Package>> {
        let mut builder = PackageBuilder::new(&cx.cache, limits::UNPACKED_MODULE)?;
        fetch(&mut builder, self.transfer)?;
        let package = builder.publish(&cx.cache)?;
        if let Some(pin) = self.pin {
            pin.remember(cx, &package, "");
        }
        Ok(Arc::new(package))
    }
}
