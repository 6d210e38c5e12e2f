//! What the rest of tfinit asks of git: settings, lists of refs, and checkouts.

use std::path::Path;
use std::sync::Arc;

use super::batch::Batches;
use super::error::GitError;
use super::fault::Fault;
use super::history::{FETCH_HISTORY, History};
use super::objects::Objects;
use super::once_map::OnceMap;
use super::refs::Refs;
use super::remote::Remote;
use super::repository::{HashKind, Repository};
use super::revision::{RefsQuery, Revision};
use super::runner::{Retry, Runner};
use super::settings::GitSettings;
use super::settings_reader::SettingsReader;
use crate::config::environment::Environment;
use crate::source::child::Children;
use crate::source::retry::RetryPolicy;
use crate::store::Cache;
use crate::store::builder::PackageBuilder;

/// Every call blocks, and may be made from many threads at once.
pub struct Git {
    runner: Runner,
    cache: Arc<Cache>,
    settings: SettingsReader,
    batches: Batches<Result<Fetched, GitError>>,
    /// Each is fetched once, so a person who must log in is asked once for each remote.
    histories: OnceMap<Remote, Result<History, GitError>>,
}

#[derive(Clone)]
struct Fetched {
    repository: Arc<Repository>,
    /// Set if the commit may need no checkout.
    objects: Option<Arc<Objects>>,
    commit: String,
}

impl Git {
    pub fn new(
        children: Arc<Children>,
        cache: Arc<Cache>,
        environment: &Environment,
        retry_policy: RetryPolicy,
    ) -> Self {
        Self {
            settings: SettingsReader::new(children.clone(), cache.clone(), environment),
            runner: Runner::new(children, environment, retry_policy),
            cache,
            batches: Batches::new(),
            histories: OnceMap::new(),
        }
    }

    /// The settings, if they are the same in every folder. Only the first call runs git.
    pub fn common_settings(&self) -> Result<Option<GitSettings>, GitError> {
        self.settings.common()
    }

    /// The settings of a clone that is run in `root` and made into `clone_folder`, which need not
    /// exist.
    pub fn settings_at(&self, root: &Path, clone_folder: &Path) -> Result<GitSettings, GitError> {
        self.settings.at(root, clone_folder)
    }

    pub fn list(&self, remote: &Remote, query: RefsQuery) -> Result<Refs, GitError> {
        let arguments: &[&str] = match query {
            RefsQuery::Named => &["ls-remote", "--heads", "--tags", "origin"],
            RefsQuery::Head => &["ls-remote", "--symref", "origin", "HEAD", "tags/origin*"],
        };
        let repository = self.repository(remote, HashKind::Sha1)?;
        match self
            .runner
            .over_network(&repository, arguments, Retry::Always)
        {
            Ok(listing) => Ok(Refs::parse(&listing)),
            // A fetch will follow, and would ask the person again.
            Err(error) if self.runner.may_need_person(remote, &error) => {
                let history = self.history(remote, Some(&error))?;
                history.refs(&self.runner, query)
            }
            Err(error) => Err(error),
        }
    }

    /// The full id of a revision, from the remote's history.
    pub fn commit_of(&self, remote: &Remote, revision: &Revision) -> Result<String, GitError> {
        Ok(self.find_in_history(remote, revision, None)?.commit)
    }

    /// Callers that want the same remote at about the same time share one fetch.
    pub fn check_out(
        &self,
        remote: &Remote,
        revision: &Revision,
        builder: &mut PackageBuilder,
    ) -> Result<(), GitError> {
        let Fetched {
            repository,
            objects,
            commit,
        } = self.fetch(remote, revision)?;
        if let Some(tree) = objects.as_ref().and_then(|all| all.plain_tree(&commit)) {
            return Ok(tree.copy_to(builder)?);
        }
        let work_tree = builder.work_tree()?;
        let mut checkout = self.repository(remote, repository.hash_kind)?;
        checkout.prepare_checkout(&repository, &commit, &work_tree)?;
        let arguments = ["checkout", "--quiet", "--force", "--detach", &commit, "--"];
        // A filter such as LFS may need a login even here.
        let outcome = self.runner.locally(&checkout, &arguments);
        self.runner.or_with_person(outcome, &checkout, &arguments)?;
        if work_tree.join(".gitmodules").exists() {
            let arguments = ["submodule", "update", "--init", "--recursive", "--progress"];
            let outcome = self
                .runner
                .over_network(&checkout, &arguments, Retry::Always);
            self.runner.or_with_person(outcome, &checkout, &arguments)?;
        }
        Ok(builder.adopt(".git")?)
    }

    fn repository(&self, remote: &Remote, hash_kind: HashKind) -> Result<Repository, GitError> {
        Repository::create(self.runner.children(), &self.cache, remote, hash_kind)
    }

    fn fetch(&self, remote: &Remote, revision: &Revision) -> Result<Fetched, GitError> {
        if let Revision::Search(_) = revision {
            return self.find_in_history(remote, revision, None);
        }
        let has_history = matches!(self.histories.get(remote), Some(Ok(_)));
        if has_history && let Ok(fetched) = self.find_in_history(remote, revision, None) {
            return Ok(fetched);
        }
        let fetch_batch = |commits: &[Revision]| self.fetch_batch(remote, commits);
        match self.batches.join(remote, revision, fetch_batch) {
            // A server can refuse a commit id in any words, so no failure of git's is the last.
            Err(error @ GitError::Failed { .. }) => {
                self.find_in_history(remote, revision, Some(&error))
            }
            outcome => outcome,
        }
    }

    /// Tries all commits at once, and then each alone, as one's failure is not another's.
    fn fetch_batch(&self, remote: &Remote, commits: &[Revision]) -> Vec<Result<Fetched, GitError>> {
        let is_alone = commits.len() == 1;
        // Some servers answer one unknown commit with a 500, so a group is split, not retried.
        let retry = if is_alone {
            Retry::UnlessRefused
        } else {
            Retry::OnlyToConnect
        };
        let together = self.fetch_commits(remote, commits, retry);
        let fault = together.as_ref().err().and_then(GitError::fault);
        let must_split = !is_alone && fault.is_some_and(Fault::may_be_refusal);
        let outcome_for = |commit: &Revision| {
            let (repository, objects) = if must_split {
                self.fetch_commits(remote, std::slice::from_ref(commit), Retry::UnlessRefused)?
            } else {
                together.clone()?
            };
            let commit = commit.text().to_owned();
            Ok(Fetched {
                repository,
                objects,
                commit,
            })
        };
        commits.iter().map(outcome_for).collect()
    }

    fn fetch_commits(
        &self,
        remote: &Remote,
        commits: &[Revision],
        retry: Retry,
    ) -> Result<(Arc<Repository>, Option<Arc<Objects>>), GitError> {
        let mut arguments = vec!["fetch", "--progress", "--no-tags", "--depth=1", "origin"];
        arguments.extend(commits.iter().map(Revision::text));
        let hash_kind = if commits.iter().any(Revision::is_sha256) {
            HashKind::Sha256
        } else {
            HashKind::Sha1
        };
        let repository = self.repository(remote, hash_kind)?;
        self.runner.over_network(&repository, &arguments, retry)?;
        let may_be_plain = remote.settings.checkout().are_plain() && repository.is_shallow();
        let read = || Objects::read(self.runner.children(), &self.cache, &repository);
        let objects = may_be_plain.then(read).flatten();
        Ok((Arc::new(repository), objects.map(Arc::new)))
    }

    fn find_in_history(
        &self,
        remote: &Remote,
        revision: &Revision,
        earlier: Option<&GitError>,
    ) -> Result<Fetched, GitError> {
        let history = self.history(remote, earlier)?;
        Ok(Fetched {
            commit: history.find(&self.runner, revision)?,
            repository: history.0,
            objects: None,
        })
    }

    /// `earlier` is how a cheaper request to the remote has failed.
    fn history(&self, remote: &Remote, earlier: Option<&GitError>) -> Result<History, GitError> {
        self.histories.get_or_init(remote.clone(), || {
            match self.fetch_history(remote, HashKind::Sha1, earlier) {
                Err(error) if error.fault() == Some(Fault::OtherHash) => {
                    self.fetch_history(remote, HashKind::Sha256, earlier)
                }
                outcome => outcome,
            }
        })
    }

    fn fetch_history(
        &self,
        remote: &Remote,
        hash_kind: HashKind,
        earlier: Option<&GitError>,
    ) -> Result<History, GitError> {
        let repository = self.repository(remote, hash_kind)?;
        // A failure that does not look like a refusal has had its retries.
        let retry = match earlier.and_then(GitError::fault) {
            Some(fault) if !fault.may_be_refusal() => Retry::Never,
            _ => Retry::Always,
        };
        let outcome = self.runner.over_network(&repository, &FETCH_HISTORY, retry);
        self.runner
            .or_with_person(outcome, &repository, &FETCH_HISTORY)?;
        Ok(History(Arc::new(repository)))
    }
}
