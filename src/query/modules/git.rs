//! A git source: the user's settings, the remote's refs, and a commit's checkout.

use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use super::package::{FetchPackage, ModuleContent, PackageSource};
use super::pin::Pin;
use crate::model::digest::Digest;
use crate::model::secret_url::SecretUrl;
use crate::model::task_kind::Kind;
use crate::query::error::QueryError;
use crate::query::means::{Context, Means, Transfer};
use crate::scheduler::{ForOneRun, Pool, Query};
use crate::source::git::{GitSettings, GitSource, Refs, RefsQuery, Remote, Revision};
use crate::store::builder::PackageBuilder;

/// git's settings for one root's clones. If they cannot be read, only a source that turns out to need git fails.
#[derive(Clone)]
pub struct CloneSettings(Result<GitSettings, QueryError>);

impl CloneSettings {
    pub fn fingerprint(&self) -> Option<Digest> {
        self.0.as_ref().ok().map(GitSettings::fingerprint)
    }

    pub(super) fn remote(&self, source: &GitSource) -> Result<Remote, QueryError> {
        Ok(self.0.clone()?.remote(source))
    }
}

impl Hash for CloneSettings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ref().map_err(ToString::to_string).hash(state);
    }
}

/// `clone_folder` is where the engine would clone to. The question is under way once this returns.
pub fn clone_settings(
    cx: &Context,
    root: PathBuf,
    clone_folder: PathBuf,
) -> impl Future<Output = CloneSettings> + Send + use<> {
    let common = cx.ask(CommonSettings);
    let cx = cx.clone();
    async move {
        CloneSettings(match common.await {
            Ok(Some(settings)) => Ok(settings),
            Ok(None) => cx.ask(SettingsInRoot { root, clone_folder }).await,
            Err(error) => Err(error),
        })
    }
}

/// `None` if the settings differ from folder to folder.
#[derive(Hash)]
struct CommonSettings;

impl Query<Means> for CommonSettings {
    type Answer = Option<GitSettings>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Settings;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        "of git".to_owned()
    }

    async fn run(&self, cx: &Context) -> Result<Option<GitSettings>, QueryError> {
        Ok(cx.means().git.common_settings()?)
    }
}

#[derive(Hash)]
struct SettingsInRoot {
    root: PathBuf,
    clone_folder: PathBuf,
}

impl Query<Means> for SettingsInRoot {
    type Answer = GitSettings;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::Settings;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        format!("of git in {}", self.root.display())
    }

    async fn run(&self, cx: &Context) -> Result<GitSettings, QueryError> {
        Ok(cx.means().git.settings_at(&self.root, &self.clone_folder)?)
    }
}

pub(super) async fn fetch(
    cx: &Context,
    url: &SecretUrl,
    settings: &CloneSettings,
) -> Result<ModuleContent, QueryError> {
    let source = GitSource::parse(url)?;
    let remote = settings.remote(&source)?;
    if let Some(commit) = source.pinned() {
        return cx.ask(check_out(&remote, commit)).await;
    }
    // A short id that once was no branch or tag is taken to stay a commit.
    if let Some(short_id) = source.short_id()
        && let Some(content) = cx.recall(check_out(&remote, short_id)).await?
    {
        return Ok(content);
    }
    let refs = cx
        .ask(ListRefs {
            remote: remote.clone(),
            query: source.query(),
        })
        .await?;
    cx.ask(check_out(&remote, refs.resolve(&source)?)).await
}

#[derive(Hash)]
pub(super) struct ListRefs {
    pub remote: Remote,
    pub query: RefsQuery,
}

impl Query<Means> for ListRefs {
    type Answer = Arc<Refs>;
    type Memo = ForOneRun;
    const KIND: Kind = Kind::FetchVersions;
    const POOL: Pool = Pool::Io;

    fn label(&self) -> String {
        self.remote.to_string()
    }

    fn host(&self) -> Option<String> {
        Some(self.remote.host())
    }

    async fn run(&self, cx: &Context) -> Result<Arc<Refs>, QueryError> {
        cx.because("a branch or tag may have moved");
        Ok(Arc::new(cx.means().git.list(&self.remote, self.query)?))
    }
}

#[derive(Hash)]
pub(super) struct Checkout {
    remote: Remote,
    revision: Revision,
}

pub(super) fn check_out(remote: &Remote, revision: Revision) -> FetchPackage<Checkout> {
    let pin = revision.lasting_id().map(|id| Pin::Checkout {
        remote: remote.fingerprint(),
        id: id.to_owned(),
    });
    FetchPackage {
        source: Checkout {
            remote: remote.clone(),
            revision,
        },
        pinning: pin.map(Into::into),
    }
}

impl PackageSource for Checkout {
    fn label(&self) -> String {
        format!("{} at {:.12}", self.remote, self.revision.text())
    }

    fn host(&self) -> Option<String> {
        Some(self.remote.host())
    }

    fn fill(
        &self,
        cx: &Context,
        builder: &mut PackageBuilder,
        _transfer: Transfer,
    ) -> Result<(), QueryError> {
        Ok(cx
            .means()
            .git
            .check_out(&self.remote, &self.revision, builder)?)
    }
}
