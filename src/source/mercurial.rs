//! Module packages from Mercurial, through the user's own `hg`.

use std::process::Command;

use super::child::Children;
use super::retry::{Failure, RetryPolicy};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::query::Query;
use crate::store::builder::{Links, PackageBuilder};
use crate::store::disk;

pub fn check_out(
    children: &Children,
    patience: RetryPolicy,
    address: &str,
    builder: &mut PackageBuilder,
) -> Result<()> {
    let (location, mut query) = Query::split(address);
    let (revision, url) = (query.take("rev"), query.attach(location));
    if !url.starts_with("file:") {
        patience.require_network(&url)?;
    }
    // A clone records its address, with any password, so it is made outside the cache.
    let private = children.private_folder()?;
    let clone = private.path().join("clone");
    patience.persist(|| {
        disk::remove(&clone).map_err(Diagnostic::from)?;
        let mut command = Command::new("hg");
        command
            .env("HGPLAIN", "1")
            .args(["clone", "--noninteractive", "--config"])
            .arg(format!("http.timeout={}", patience.stall.as_secs() * 3));
        // Joined to its option and behind `--`, neither the revision nor the address can be taken for an option.
        command
            .args(
                revision
                    .iter()
                    .map(|revision| format!("--updaterev={revision}")),
            )
            .arg("--")
            .arg(&url)
            .arg(&clone);
        let output = children.run(&mut command, Some(patience.stall * 60))?;
        let error = Diagnostic::error(
            "hg failed",
            format!("{url} could not be fetched. hg said:\n{}", output.stderr),
        )
        .hint("check the address, the rev and your access");
        match [
            "abort: error",
            "HTTP Error 5",
            "HTTP Error 429",
            "stream ended",
            "timed out",
        ]
        .iter()
        .any(|words| output.stderr.contains(words))
        {
            _ if output.succeeded => Ok(()),
            true => Err(Failure::Passing(error, None)),
            false => Err(Failure::Final(error)),
        }
    })?;
    disk::remove(&clone.join(".hg"))?;
    Ok(builder.add_tree(&clone, Links::Keep)?)
}
