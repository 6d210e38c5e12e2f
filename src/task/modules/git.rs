//! The tasks behind a git source: list the remote's refs, then check a commit out.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::pinned::{Pin, fetch_unless_pinned};
use crate::model::diagnostic::Result;
use crate::model::secret_url::SecretUrl;
use crate::scheduler::{Pool, Task};
use crate::source::git::{GitSource, Refs, RefsQuery, Remote, Revision};
use crate::store::package::Package;
use crate::task::{Context, Runtime, kind};

pub async fn fetch(cx: &Context, address: &str) -> Result<Arc<Package>> {
    let source = GitSource::parse(&SecretUrl::new(address))?;
    let clone_folder = Path::new(".terraform/modules/module");
    let remote = cx
        .git
        .settings_at(Path::new("."), clone_folder)?
        .remote(&source);
    // A short id that once was no branch or tag is taken to stay a commit.
    let is_known = |id: &Revision| pin(&remote, id).is_some_and(|pin| cx.recall(&pin).is_some());
    let revision = match source.pinned().or(source.short_id().filter(is_known)) {
        Some(revision) => revision,
        None => {
            let list = ListRefs {
                remote: remote.clone(),
                query: source.query(),
            };
            cx.spawn(list).await?.resolve(&source)?
        }
    };
    cx.spawn(CheckOut { remote, revision }).await
}

fn pin(remote: &Remote, revision: &Revision) -> Option<Pin> {
    Some(Pin::Commit {
        remote: remote.fingerprint(),
        id: revision.lasting_id()?.to_owned(),
    })
}

fn by_hash<S: Serializer>(remote: &Remote, serializer: S) -> Result<S::Ok, S::Error> {
    let mut hasher = DefaultHasher::new();
    remote.hash(&mut hasher);
    serializer.serialize_u64(hasher.finish())
}

#[derive(Serialize)]
struct ListRefs {
    #[serde(serialize_with = "by_hash")]
    remote: Remote,
    query: RefsQuery,
}

impl Task<Arc<Runtime>> for ListRefs {
    type Output = Arc<Refs>;
    const KIND: &'static str = kind::FETCH_VERSIONS;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.remote.to_string()
    }

    async fn run(self, cx: Context) -> Result<Arc<Refs>> {
        cx.because("a branch or tag may have moved");
        Ok(Arc::new(cx.git.list(&self.remote, self.query)?))
    }
}

#[derive(Serialize)]
struct CheckOut {
    #[serde(serialize_with = "by_hash")]
    remote: Remote,
    revision: Revision,
}

impl Task<Arc<Runtime>> for CheckOut {
    type Output = Arc<Package>;
    const KIND: &'static str = kind::DOWNLOAD;
    const POOL: Pool = Pool::Cpu;

    fn label(&self) -> String {
        format!("{} at {:.12}", self.remote, self.revision.text())
    }

    async fn run(self, cx: Context) -> Result<Arc<Package>> {
        let Self { remote, revision } = &self;
        let check_out =
            |builder: &mut _, _transfer| Ok(cx.git.check_out(remote, revision, builder)?);
        fetch_unless_pinned(&cx, pin(remote, revision), &self.label(), check_out).await
    }
}
