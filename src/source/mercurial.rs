//! Module packages from Mercurial, through the user's own `hg`.

use std::path::Path;
use std::process::Command;

use super::child::{ChildError, Children, Output, time_limits};
use super::retry::{Failure, Offline, RetryPolicy};
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::FileError;
use crate::model::secret_url::SecretUrl;
use crate::model::url_query::UrlQuery;
use crate::os;
use crate::store::builder::PackageBuilder;
use crate::store::disk;
use crate::store::error::PackageError;
use crate::store::intake::Links;

/// hg starts a line with one of these when another attempt may succeed.
const PASSING_FAILURES: [&str; 7] = [
    "abort: error",
    "abort: HTTP Error 5",
    "abort: HTTP Error 429",
    "abort: HTTP request error",
    "abort: stream ended",
    "abort: timed out",
    "abort: The read operation timed out",
];

#[derive(Clone, Debug, thiserror::Error)]
pub enum MercurialError {
    #[error("{url} could not be fetched. hg said:\n{stderr}")]
    Failed {
        url: SecretUrl,
        /// The secrets of the address have been removed from it.
        stderr: String,
    },
    #[error(transparent)]
    Offline(#[from] Offline),
    #[error(transparent)]
    Child(#[from] ChildError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Package(#[from] PackageError),
}

impl Diagnose for MercurialError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::Failed { .. } => Diagnostic::error("hg failed", self)
                .hint("check the address, the rev and your access"),
            Self::Offline(cause) => cause.diagnostic(),
            Self::Child(cause) => cause.diagnostic(),
            Self::File(cause) => cause.diagnostic(),
            Self::Package(cause) => cause.diagnostic(),
        }
    }
}

pub fn check_out(
    children: &Children,
    retry_policy: RetryPolicy,
    address: &SecretUrl,
    builder: &mut PackageBuilder,
) -> Result<(), MercurialError> {
    let (location, mut query) = UrlQuery::split(address.expose());
    let revision = query.take("rev");
    let url = SecretUrl::new(query.attach(location));
    if !location.starts_with("file:") {
        retry_policy.require_network(&url)?;
    }
    // A clone records its address, with any password, so it is made outside the cache.
    let private = children.private_folder()?;
    let folder = private.path().join("clone");
    let clone = CloneCommand {
        url: &url,
        revision: revision.as_deref(),
        folder: &folder,
        retry_policy,
    };
    retry_policy.persist(|| {
        let output = clone.run(children)?;
        if output.succeeded {
            return Ok(());
        }
        let error = MercurialError::Failed {
            url: url.clone(),
            stderr: url.scrub(&output.stderr),
        };
        if may_pass(&output) {
            Err(Failure::Passing(error, None))
        } else {
            Err(Failure::Final(error))
        }
    })?;
    disk::remove(&folder.join(".hg"))?;
    Ok(builder.add_tree(&folder, Links::Keep)?)
}

struct CloneCommand<'a> {
    url: &'a SecretUrl,
    revision: Option<&'a str>,
    folder: &'a Path,
    retry_policy: RetryPolicy,
}

impl CloneCommand<'_> {
    fn run(&self, children: &Children) -> Result<Output, MercurialError> {
        disk::remove(self.folder)?;
        let silence = time_limits::silent_transfer(self.retry_policy.stall);
        let output = children.run_transfer(&mut self.command(), Some(silence))?;
        // hg itself never prompts here, but its ssh may have wanted to.
        let may_need_person = self.url.expose().starts_with("ssh:")
            && output.stderr.contains("abort: no suitable response")
            && children.has_terminal();
        if !may_need_person {
            return Ok(output);
        }
        disk::remove(self.folder)?;
        let reason = format!("hg may ask how to log in to {}", self.url);
        Ok(children.run_on_terminal(&mut self.command(), reason)?)
    }

    fn command(&self) -> Command {
        let timeout = self.retry_policy.stall.as_secs() * 3;
        let mut command = os::command("hg");
        command
            .env("HGPLAIN", "1")
            .args(["clone", "--noninteractive", "--config"])
            .arg(format!("http.timeout={timeout}"));
        // Joined to its option, the revision cannot be taken for another. `--` guards the address.
        if let Some(revision) = self.revision {
            command.arg(format!("--updaterev={revision}"));
        }
        command.arg("--").arg(self.url.expose()).arg(self.folder);
        command
    }
}

fn may_pass(output: &Output) -> bool {
    let is_passing = |line: &str| PASSING_FAILURES.iter().any(|start| line.starts_with(start));
    output.stderr.lines().any(is_passing)
}
