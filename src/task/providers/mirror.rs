//! `providers mirror`: authenticated zips in the packed layout, and the indexes that make it a network mirror.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use serde::Serialize;
use serde_json::json;

use super::release::{check_digest, open_zip, signing_rules};
use super::sources::{Server, Source};
use super::{obtain, select};
use crate::format::lock_file::LockFile;
use crate::model::diagnostic::Result;
use crate::model::digest::Digest;
use crate::model::package_hash::PackageHash;
use crate::model::provider::{Platform, ProviderAddress};
use crate::scheduler::action_cache::Action;
use crate::scheduler::{Pool, Task};
use crate::source::archive;
use crate::source::filesystem_mirror::{parse_zip_name, zip_name};
use crate::source::provider_registry::{self, Target};
use crate::store::disk;
use crate::store::disk::hash_file;
use crate::store::observation::{self, Names};
use crate::task::event::Change;
use crate::task::modules::walk::Need;
use crate::task::registry::Discover;
use crate::task::root::Root;
use crate::task::{Context, Runtime, announce_transfer, kind, stage};

const REGISTRY: &[Source] = &[Source::Server(Server::Registry)];

pub async fn fill(
    cx: &Context,
    root: &Root,
    needs: &BTreeMap<ProviderAddress, Need>,
    lock: &LockFile,
    platforms: &[Platform],
    folder: &Path,
) -> Result<()> {
    let one = |(address, need)| async move {
        let locked = lock.0.get(address).map(|entry| &entry.version);
        let version = select::version(cx, REGISTRY, address, need, locked)
            .await
            .map_err(|error| need.locate(address, error))?;
        let targets = platforms.iter().map(|platform| Target {
            address: address.clone(),
            version: version.clone(),
            platform: platform.clone(),
        });
        let started: Vec<_> = targets
            .map(|target| {
                (
                    cx.spawn(MirrorZip {
                        target: target.clone(),
                        folder: folder.to_owned(),
                    }),
                    target,
                )
            })
            .collect();
        for (zip, target) in started {
            if zip.await.map_err(|error| error.about(&target))? {
                root.changed(Change::Other(format!(
                    "Mirrored {} {version} for {}",
                    address.short(),
                    target.platform
                )));
            }
        }
        Ok(())
    };
    root.gather(join_all(needs.iter().map(one)).await).map(drop)
}

#[derive(Serialize)]
struct MirrorZip {
    target: Target,
    /// The same for a whole run.
    #[serde(skip)]
    folder: PathBuf,
}

impl Task<Arc<Runtime>> for MirrorZip {
    /// Whether it had to be downloaded.
    type Output = bool;
    const KIND: &'static str = kind::DOWNLOAD;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.target.to_string()
    }

    async fn run(self, cx: Context) -> Result<bool> {
        let Target {
            address,
            version,
            platform,
        } = &self.target;
        let registry = cx.spawn(Discover(address.host.clone())).await?;
        let offer = provider_registry::offer(&cx.http, &registry, &self.target)?
            .ok_or_else(|| obtain::unavailable(REGISTRY, &self.target))?;
        stage(&cx, kind::VERIFY, &self.label(), || {
            offer.authenticate(&cx.http, signing_rules(&cx, &self.target))
        })?;
        let folder = self.folder.join(address.to_string());
        let path = folder.join(zip_name(address, version, platform));
        if hash_file(&path).is_ok_and(|digest| digest == offer.zip) {
            return Ok(false);
        }
        disk::create_folders(&folder)?;
        cx.cache.sweep(&folder);
        let (staged, mut stream) = (
            cx.cache.staging(&folder)?,
            open_zip(
                &cx,
                &offer.download_url,
                announce_transfer(&cx, &self.label()),
            )?,
        );
        check_digest(offer.zip, archive::save(&mut stream, staged.path(), drop)?)?;
        Ok(staged.rename_to(&path).map(|()| true)?)
    }
}

#[derive(Serialize)]
struct ZipHash(Digest);

impl Action for ZipHash {
    type Answer = PackageHash;
    const NAME: &'static str = "zip h1 1";
}

/// Rewrites the indexes of every provider in `folder`, those of earlier runs included.
pub async fn write_indexes(cx: &Context, folder: &Path) -> Result<()> {
    let providers = walkdir::WalkDir::new(folder)
        .min_depth(3)
        .max_depth(3)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_dir());
    let index = |provider: walkdir::DirEntry| {
        cx.step(
            kind::VERIFY,
            provider.path().display().to_string(),
            Pool::Bulk,
            |cx| async move { index_provider(&cx, provider.path()) },
        )
    };
    join_all(providers.map(index).collect::<Vec<_>>())
        .await
        .into_iter()
        .collect()
}

fn index_provider(cx: &Context, folder: &Path) -> Result<()> {
    let provider = folder.file_name().unwrap_or_default().to_string_lossy();
    let mut versions: BTreeMap<String, BTreeMap<String, serde_json::Value>> = BTreeMap::new();
    for name in observation::list(folder, Names::All)?.0.unwrap_or_default() {
        let Some((version, platform)) = parse_zip_name(&provider, &name) else {
            continue;
        };
        let (path, action) = (folder.join(&name), ZipHash(hash_file(&folder.join(&name))?));
        let h1 = cx.recall(&action).map_or_else(
            || archive::zip::hash(&path).inspect(|h1| cx.actions.save(&action, h1)),
            Ok,
        )?;
        versions
            .entry(version.to_string())
            .or_default()
            .insert(platform.to_string(), json!({ "hashes": [h1], "url": name }));
    }
    let write = |name: &str, document: serde_json::Value| {
        let staged = cx.cache.staging(folder)?;
        disk::write(staged.path(), format!("{document:#}").as_bytes(), 0o666)?;
        staged.rename_to(&folder.join(format!("{name}.json")))
    };
    versions
        .iter()
        .try_for_each(|(version, archives)| write(version, json!({ "archives": archives })))?;
    let listed: BTreeMap<_, _> = versions
        .keys()
        .map(|version| (version, json!({})))
        .collect();
    if listed.is_empty() {
        Ok(())
    } else {
        Ok(write("index", json!({ "versions": listed }))?)
    }
}
