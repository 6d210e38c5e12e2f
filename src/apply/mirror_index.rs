//! The indexes that make a folder of providers' zips a network mirror.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use futures_util::future::join_all;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::model::file_error::{FileError, IoContext};
use crate::query::file_digest::FileDigest;
use crate::query::providers::ZipHash;
use crate::query::{Context, QueryError};
use crate::scheduler::Unkeyed;
use crate::source::filesystem_mirror::parse_zip_name;
use crate::store::observation::{self, Names};
use crate::store::{Cache, disk};

/// Host, namespace and name.
const PROVIDER_DEPTH: usize = 3;

/// Rewrites the indexes of every provider in `mirror`, those of earlier runs included.
pub async fn write_all(cx: &Context, mirror: &Path) -> Result<(), QueryError> {
    let entries = WalkDir::new(mirror)
        .min_depth(PROVIDER_DEPTH)
        .max_depth(PROVIDER_DEPTH)
        .into_iter()
        .flatten();
    let folders: Vec<_> = entries
        .filter(|entry| entry.file_type().is_dir())
        .map(|entry| entry.into_path())
        .collect();
    join_all(folders.iter().map(|folder| index_provider(cx, folder)))
        .await
        .into_iter()
        .collect()
}

async fn index_provider(cx: &Context, folder: &Path) -> Result<(), QueryError> {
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
        let seen_at = SystemTime::now();
        let metadata = path.metadata().context("read", &path)?;
        let zip = cx
            .ask(FileDigest::new(
                path.clone(),
                &metadata,
                seen_at,
                name.clone(),
            ))
            .await?;
        let h1 = cx
            .ask(ZipHash {
                zip,
                path: Unkeyed(path),
            })
            .await?;
        let archives = archives_by_version.entry(version.to_string()).or_default();
        archives.insert(platform.to_string(), json!({ "hashes": [h1], "url": name }));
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

fn write(cache: &Cache, folder: &Path, name: &str, document: &Value) -> Result<(), FileError> {
    let staged = cache.staging(folder)?;
    disk::write(staged.path(), format!("{document:#}").as_bytes(), 0o666)?;
    staged.rename_to(&folder.join(format!("{name}.json")))
}
