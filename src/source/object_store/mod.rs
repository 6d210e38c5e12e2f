//! Module packages in S3 and Google Cloud Storage: one archive, or every object below a prefix.

mod bucket;
mod error;
mod gcs;
mod s3;

use std::sync::Arc;

pub use self::bucket::Bucket;
pub use self::error::{ObjectStoreError, Service};
use super::child::Children;
use super::credentials::Logins;
use super::http::{Download, Http, Progress};
use crate::model::limits;
use crate::model::secret_url::SecretUrl;
use crate::store::builder::PackageBuilder;
use crate::store::error::PackageError;

pub fn open(
    service: Service,
    address: &SecretUrl,
    logins: &Logins,
    children: &Children,
) -> Result<Box<dyn Bucket>, ObjectStoreError> {
    Ok(match service {
        Service::S3 => Box::new(s3::S3::open(address.expose(), logins, children)?),
        Service::Gcs => Box::new(gcs::Gcs::open(address.expose(), logins, children)?),
    })
}

/// Starts to download the one object that the source names.
pub fn download<'a>(
    bucket: &dyn Bucket,
    http: &'a Http,
    progress: Arc<Progress>,
) -> Result<Download<'a>, ObjectStoreError> {
    download_object(bucket, bucket.key(), http, progress)
}

/// Copies every object below the prefix that the source names.
pub fn copy_prefix(
    bucket: &dyn Bucket,
    http: &Http,
    progress: &Arc<Progress>,
    builder: &mut PackageBuilder,
) -> Result<(), ObjectStoreError> {
    let prefix = match bucket.key().trim_end_matches('/') {
        "" => String::new(),
        folder => format!("{folder}/"),
    };
    let mut has_files = false;
    let mut page_token = None;
    let mut count = 0;
    loop {
        let page = bucket
            .list(http, &prefix, page_token.as_deref())
            .map_err(|error| error.at(bucket.service()))?;
        for key in page.keys.iter().filter(|key| !key.ends_with('/')) {
            if let Some(name) = key.strip_prefix(&prefix) {
                let mut content = download_object(bucket, key, http, progress.clone())?;
                builder.add_file(name.as_bytes(), 0o644, &mut content)?;
                has_files = true;
            }
        }
        count += page.keys.len() as u64;
        page_token = page.next_token.filter(|token| !token.is_empty());
        // An empty page counts too, so that a listing cannot go on for ever.
        if page.keys.is_empty() && page_token.is_some() {
            count += 1;
        }
        limits::ENTRIES
            .check(count, "The package")
            .map_err(PackageError::from)?;
        if page_token.is_none() {
            break;
        }
    }
    if !has_files {
        return Err(ObjectStoreError::EmptyPrefix { prefix });
    }
    Ok(())
}

fn download_object<'a>(
    bucket: &dyn Bucket,
    key: &str,
    http: &'a Http,
    progress: Arc<Progress>,
) -> Result<Download<'a>, ObjectStoreError> {
    let request = bucket.object(http, key)?;
    http.download(request, progress)
        .map_err(|error| ObjectStoreError::from(error).at(bucket.service()))
}
