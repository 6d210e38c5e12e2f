//! The tasks behind a git source: list the remote's refs, then check a commit out.

use std::sync::Arc;

use serde::Serialize;

use super::pinned::Pin;
use crate::model::diagnostic::Result;
use crate::model::redact;
use crate::scheduler::{Pool, Task};
use crate::source::git::{Git, GitSource, Refs, RefsQuery, Remote, Revision};
use crate::store::package::Package;
use crate::task::{Context, Runtime, kind};

pub async fn fetch(cx: &Context, address: &str) -> Result<Arc<Package>> {
    let source = GitSource::parse(address)?;
    let remote = source.remote.clone();
    // A short id that once was no branch or tag is taken to stay a commit.
    let short = source
        .reference
        .clone()
        .filter(|_| !source.is_shallow)
        .map(Revision::Search);
    let known =
        || short.filter(|short| pin(&remote, short).is_some_and(|pin| cx.recall(&pin).is_some()));
    let revision = match source.pinned().or_else(known) {
        Some(revision) => revision,
        None => cx
            .spawn(ListRefs {
                remote: remote.clone(),
                query: source.query(),
            })
            .await?
            .resolve(&source)?,
    };
    cx.spawn(CheckOut { remote, revision }).await
}

pub(super) fn pin(remote: &Remote, revision: &Revision) -> Option<Pin> {
    Some(Pin::Commit {
        url: redact::urls(remote.identity().0),
        id: revision.lasting_id()?.to_owned(),
    })
}

pub(super) fn git(runtime: &Runtime) -> Git<'_> {
    let Runtime {
        children,
        cache,
        settings,
        child_slots,
        patience,
        ..
    } = runtime;
    Git {
        children,
        cache,
        environment: &settings.environment,
        slots: child_slots,
        patience: *patience,
        needs_certificate_folder: &runtime.git_needs_certificate_folder,
    }
}

#[derive(Serialize)]
struct ListRefs {
    remote: Remote,
    query: RefsQuery,
}

impl Task<Arc<Runtime>> for ListRefs {
    type Output = Arc<Refs>;
    const KIND: &'static str = kind::FETCH_VERSIONS;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        redact::clean(&self.remote.url)
    }

    async fn run(self, cx: Context) -> Result<Arc<Refs>> {
        cx.because("a branch or tag may have moved");
        git(&cx).list(&self.remote, self.query).map(Arc::new)
    }
}

#[derive(Serialize)]
struct CheckOut {
    remote: Remote,
    revision: Revision,
}

impl Task<Arc<Runtime>> for CheckOut {
    type Output = Arc<Package>;
    const KIND: &'static str = kind::DOWNLOAD;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        label(&self.remote, &self.revision)
    }

    async fn run(self, cx: Context) -> Result<Arc<Package>> {
        if let Some((package, _)) =
            pin(&self.remote, &self.revision).and_then(|pin| pin.in_store(&cx))
        {
            cx.answered_from_cache();
            return Ok(package);
        }
        cx.because("it is not in the store");
        let (batch, place) = cx.git_batches.join(&self.remote, self.revision);
        cx.spawn(batch).await?[place].clone()
    }
}

pub(super) fn label(remote: &Remote, revision: &Revision) -> String {
    redact::clean(&format!("{} at {:.12}", remote.url, revision.text()))
}
