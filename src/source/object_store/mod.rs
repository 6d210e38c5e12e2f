//! Module packages in S3 and Google Cloud Storage: one archive, or every object below a prefix.

mod gcs;
mod s3;

use std::sync::Arc;

use super::child::Children;
use super::http::{Http, Progress, Request};
use crate::config::environment::Environment;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::limits;
use crate::store::builder::PackageBuilder;

pub trait Bucket {
    /// The key or prefix that the source names.
    fn key(&self) -> &str;
    fn request(&self, key: &str) -> Request;
    /// One page of keys, and the token of the next.
    fn list(
        &self,
        http: &Http,
        prefix: &str,
        page: Option<&str>,
    ) -> Result<(Vec<String>, Option<String>)>;
    /// Says which credentials are looked for.
    fn hint(&self) -> &'static str;
}

/// `getter` is `s3` or `gcs`.
pub fn open(
    getter: &str,
    address: &str,
    environment: &Environment,
    children: &Children,
) -> Result<Box<dyn Bucket>> {
    Ok(match getter {
        "s3" => Box::new(s3::S3::open(address, environment, children)?),
        _ => Box::new(gcs::Gcs::open(address, environment, children)?),
    })
}

pub fn copy_prefix(
    bucket: &dyn Bucket,
    http: &Http,
    progress: &Arc<Progress>,
    builder: &mut PackageBuilder,
) -> Result<()> {
    let prefix = format!("{}/", bucket.key().trim_end_matches('/'));
    let (mut page, mut count) = (None, 0);
    loop {
        let (keys, next) = bucket.list(http, &prefix, page.as_deref())?;
        for (key, name) in keys
            .iter()
            .filter(|key| !key.ends_with('/'))
            .filter_map(|key| Some((key, key.strip_prefix(&prefix)?)))
        {
            builder.add_file(
                name.as_bytes(),
                0o644,
                &mut http.download(bucket.request(key), progress.clone())?,
            )?;
        }
        count += keys.len().max(usize::from(next.is_some())) as u64;
        limits::ENTRIES.check(count, "The package")?;
        page = next.filter(|token| !token.is_empty());
        match (&page, count) {
            (None, 0) => {
                return Err(Diagnostic::error(
                    "Module not found",
                    format!("The bucket has no object below {prefix}."),
                )
                .hint("check the module's source"));
            }
            (None, _) => return Ok(()),
            _ => {}
        }
    }
}

fn invalid_address(form: &str) -> Diagnostic {
    Diagnostic::error(
        "Invalid module source",
        format!("The address must have the form {form}."),
    )
    .hint("correct the module's source")
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}

/// What a cloud's own command prints, if it is installed and logged in.
fn ask_program(children: &Children, program: &str, arguments: &[&str]) -> Option<Vec<u8>> {
    let output = children
        .run(
            std::process::Command::new(program).args(arguments),
            Some(std::time::Duration::from_secs(60)),
        )
        .ok()?;
    output.succeeded.then_some(output.stdout)
}
