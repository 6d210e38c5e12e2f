//! Git sources under a module lock, which needs full commit ids and overrules refs.

use super::git::{self, CloneSettings, ListRefs, check_out};
use super::package::ModuleContent;
use crate::model::content_id::ContentId;
use crate::model::module_version::ModuleVersion;
use crate::model::secret_url::SecretUrl;
use crate::model::task_kind::Kind;
use crate::query::error::{ModuleFetchError, QueryError};
use crate::query::means::{Context, Means};
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::source::git::{GitError, GitSource, Remote, Revision};

/// Which commit of a git source is checked out.
#[derive(Clone, Copy)]
pub(super) enum CommitChoice<'a> {
    /// What the ref means now.
    AsWritten,
    /// The same, and the package's pin has the commit's full id.
    InFull,
    Locked(&'a str),
}

pub(super) async fn fetch(
    cx: &Context,
    url: &SecretUrl,
    settings: &CloneSettings,
    choice: CommitChoice<'_>,
) -> Result<ModuleContent, QueryError> {
    let locked = match choice {
        CommitChoice::AsWritten => return git::fetch(cx, url, settings).await,
        CommitChoice::InFull => None,
        CommitChoice::Locked(commit) => Some(commit),
    };
    let source = GitSource::parse(url)?;
    let remote = settings.remote(&source)?;
    let Some(locked) = locked else {
        let commit = current_commit(cx, &remote, &source).await?;
        return cx.ask(check_out(&remote, Revision::Commit(commit))).await;
    };
    if let Some(named) = source.pinned().filter(|named| named.text() != locked) {
        let describe = |id: &str| ContentId::Commit(id.to_owned()).to_string();
        let error = ModuleFetchError::NotAsLocked {
            locked: describe(locked),
            found: describe(named.text()),
        };
        return Err(error.into());
    }
    let revision = Revision::Commit(locked.to_owned());
    match cx.ask(check_out(&remote, revision)).await {
        Err(QueryError::Git(GitError::UnknownRef { url, .. })) => {
            let error = ModuleFetchError::LockedCommitGone {
                url,
                locked: locked.to_owned(),
                now: current_commit(cx, &remote, &source).await.ok(),
            };
            Err(error.into())
        }
        outcome => outcome,
    }
}

fn list_refs(remote: &Remote, source: &GitSource) -> ListRefs {
    ListRefs {
        remote: remote.clone(),
        query: source.query(),
    }
}

async fn current_commit(
    cx: &Context,
    remote: &Remote,
    source: &GitSource,
) -> Result<String, QueryError> {
    let revision = match source.pinned() {
        Some(revision) => revision,
        None => cx.ask(list_refs(remote, source)).await?.resolve(source)?,
    };
    match revision {
        Revision::Commit(id) => Ok(id),
        revision @ Revision::Search(_) => {
            let remote = remote.clone();
            cx.ask(FindCommit { remote, revision }).await
        }
    }
}

/// The full id of a revision that only the history can resolve.
#[derive(Hash)]
struct FindCommit {
    remote: Remote,
    revision: Revision,
}

impl Query<Means> for FindCommit {
    type Answer = String;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("{} of {}", self.revision.text(), self.remote)
    }

    fn host(&self) -> Option<String> {
        Some(self.remote.host())
    }

    async fn run(&self, cx: &Context) -> Result<String, QueryError> {
        Ok(cx.means().git.commit_of(&self.remote, &self.revision)?)
    }
}

/// Where a source's tag leads.
pub enum TagTarget {
    /// The source names a branch, which is meant to move.
    NoTag,
    Commit(String),
    Gone,
}

/// A source that names a commit counts as a tag, since a registry may name another one tomorrow.
pub(super) async fn tag_target(
    cx: &Context,
    url: &SecretUrl,
    settings: &CloneSettings,
) -> Result<TagTarget, QueryError> {
    let source = GitSource::parse(url)?;
    if let Some(commit) = source.pinned() {
        return Ok(TagTarget::Commit(commit.text().to_owned()));
    }
    let Some(reference) = &source.reference else {
        return Ok(TagTarget::NoTag);
    };
    let remote = settings.remote(&source)?;
    let refs = cx.ask(list_refs(&remote, &source)).await?;
    Ok(match refs.resolve(&source) {
        Ok(Revision::Commit(id)) if refs.is_tag(&source) => TagTarget::Commit(id),
        // Only its name can tell whether a ref that is gone was a tag.
        Err(_) if ModuleVersion::parse(reference).is_some() => TagTarget::Gone,
        _ => TagTarget::NoTag,
    })
}
