//! A remote's whole history. The engine always fetches that, so it works wherever the engine does.

use std::sync::Arc;

use super::error::GitError;
use super::refs::Refs;
use super::repository::Repository;
use super::revision::{RefsQuery, Revision};
use super::runner::Runner;

/// As a pattern, the last refspec does not fail for a remote without a default branch.
pub(super) const FETCH_HISTORY: [&str; 7] = [
    "fetch",
    "--progress",
    "--no-tags",
    "origin",
    "+refs/heads/*:refs/remotes/origin/*",
    "+refs/tags/*:refs/tags/*",
    "+HEAD*:refs/remotes/origin/HEAD*",
];

/// A repository in which `FETCH_HISTORY` has succeeded.
#[derive(Clone)]
pub(super) struct History(pub Arc<Repository>);

impl History {
    /// The id of the commit that `revision` means.
    pub fn find(&self, runner: &Runner, revision: &Revision) -> Result<String, GitError> {
        let wanted = revision.text();
        // `@` is short for `HEAD`, which here has a prefix.
        let spelled = match wanted.strip_prefix('@') {
            Some(steps) if steps.starts_with(['~', '^']) => format!("HEAD{steps}"),
            _ => wanted.to_owned(),
        };
        for prefix in ["", "refs/remotes/origin/", "refs/tags/"] {
            let name = format!("{prefix}{spelled}^{{commit}}");
            let arguments = ["rev-parse", "--verify", "--quiet", &name];
            let output = runner.unattended(&self.0, &arguments, None)?;
            if output.succeeded {
                return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
            }
        }
        Err(GitError::UnknownRef {
            url: self.0.remote.url.clone(),
            reference: wanted.to_owned(),
            is_shallow: false,
        })
    }

    /// What the remote would have listed.
    pub fn refs(&self, runner: &Runner, query: RefsQuery) -> Result<Refs, GitError> {
        let listing = runner.locally(&self.0, &["show-ref", "--dereference"])?;
        Ok(Refs::of_clone(&listing, query))
    }
}
