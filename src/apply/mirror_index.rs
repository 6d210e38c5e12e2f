//! The indexes that make a folder of providers' zips a network mirror.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use futures_util::future::join_all;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::model::file_error::{FileError, IoContext};
use crate::model::package_hash::PackageHash;
use crate::query::file_digest::FileDigest;
use crate::query::providers::ZipHash;
use crate::query::{Context, QueryError};
use crate::scheduler::Unkeyed;
use crate::source::filesystem_mirror::parse_zip_name;
use crate::store::observation::{self, Names};
use crate::store::{Cache, disk};

/// Host, namespace and name.
const PROVIDER_DEPTH: usize = 3;

/// What a registry gave for each zip, by its path. Any other zip is listed with an `h1:` computed from it.
pub type ListedHashes = BTreeMap<PathBuf, BTreeSet<PackageHash>>;

/// Rewrites the indexes of every provider in `mirror`, those of earlier runs included.
pub async fn write_all(
    cx: &Context,
    mirror: &Path,
    listed: &ListedHashes,
) -> Result<(), QueryError> {
    let entries = WalkDir::new(mirror)
        .min_depth(PROVIDER_DEPTH)
        .max_depth(PROVIDER_DEPTH)
        .into_iter()
        .flatten();
    let folders: Vec<_> = entries
        .filter(|entry| entry.file_type().is_dir())
        .map(|entry| entry.into_path())
        .collect();
    join_all(
        folders
            .iter()
            .map(|folder| index_provider(cx, folder, listed)),
    )
    .await
    .into_iter()
    .collect()
}

async fn index_provider(
    cx: &Context,
    folder: &Path,
    listed: &ListedHashes,
) -> Result<(), QueryError> {
    let provider = folder.file_name().unwrap_or_default().to_string_lossy();
    let mut archives_by_version: BTreeMap<String, BTreeMap<String, Value>> = BTreeMap::new();
    for name in observation::list(folder, Names::All)?
        .names
        .unwrap_or_default()
    {
        let Some((version, platform)) = parse_zip_name(&provider, &name) else {
            continue;
        };
        let path = folder.join(&name);
        let hashes = match listed.get(&path) {
            Some(hashes) => hashes.clone(),
            None => BTreeSet::from([computed_h1(cx, path, &name).await?]),
        };
        let archives = archives_by_version.entry(version.to_string()).or_default();
        archives.insert(
            platform.to_string(),
            json!({ "hashes": hashes, "url": name }),
        );
    }

    let cache = &cx.means().cache;
    for (version, archives) in &archives_by_version {
        write(cache, folder, version, &json!({ "archives": archives }))?;
    }
    let versions: BTreeMap<_, _> = archives_by_version
        .keys()
        .map(|version| (version, json!({})))
        .collect();
    if !versions.is_empty() {
        write(cache, folder, "index", &json!({ "versions": versions }))?;
    }
    Ok(())
}

async fn computed_h1(cx: &Context, path: PathBuf, name: &str) -> Result<PackageHash, QueryError> {
    let seen_at = SystemTime::now();
    let metadata = path.metadata().context("read", &path)?;
    let zip = cx
        .ask(FileDigest::new(
            path.clone(),
            &metadata,
            seen_at,
            name.to_owned(),
        ))
        .await?;
    cx.ask(ZipHash {
        zip,
        path: Unkeyed(path),
    })
    .await
}

fn write(cache: &Cache, folder: &Path, name: &str, document: &Value) -> Result<(), FileError> {
    let staged = cache.staging(folder)?;
    disk::write(staged.path(), format!("{document:#}").as_bytes(), 0o666)?;
    staged.rename_to(&folder.join(format!("{name}.json")))
}
