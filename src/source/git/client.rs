//! What the rest of tfinit asks of git: settings, lists of refs, and checkouts.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::batch::Batches;
use super::config::{Config, ConfigReader};
use super::error::GitError;
use super::fault::Fault;
use super::refs::Refs;
use super::relative_paths;
use super::remote::Remote;
use super::repository::Repository;
use super::revision::{RefsQuery, Revision};
use super::runner::{Retry, Runner};
use super::settings::GitSettings;
use crate::config::environment::Environment;
use crate::source::child::Children;
use crate::source::retry::RetryPolicy;
use crate::source::slots::Slots;
use crate::store::Cache;
use crate::store::builder::PackageBuilder;

const FETCH: [&str; 3] = ["fetch", "--progress", "--no-tags"];

type ConfigCell = OnceLock<Result<Arc<Config>, GitError>>;

/// Every call blocks, and may be made from many threads at once.
pub struct Git {
    runner: Runner,
    cache: Arc<Cache>,
    /// By the folder that git read it from, which matters only for relative names of files.
    configs: Mutex<HashMap<PathBuf, Arc<ConfigCell>>>,
    common_settings: OnceLock<Result<Option<GitSettings>, GitError>>,
    batches: Batches<Result<Fetched, GitError>>,
}

/// A repository that holds a wanted revision.
#[derive(Clone)]
enum Fetched {
    Commits(Arc<Repository>),
    History(Arc<Repository>),
}

impl Git {
    pub fn new(
        children: Arc<Children>,
        cache: Arc<Cache>,
        environment: &Environment,
        retry_policy: RetryPolicy,
    ) -> Self {
        Self {
            runner: Runner {
                children,
                environment: environment.clone(),
                retry_policy,
                slots: Slots::default(),
            },
            cache,
            configs: Mutex::default(),
            common_settings: OnceLock::new(),
            batches: Batches::new(),
        }
    }

    /// The settings, if they are the same in every folder. Only the first call runs git.
    pub fn common_settings(&self) -> Result<Option<GitSettings>, GitError> {
        let read = || self.read_common_settings();
        self.common_settings.get_or_init(read).clone()
    }

    /// The settings of a clone that is run in `root` and made into `clone_folder`, which need not
    /// exist.
    pub fn settings_at(&self, root: &Path, clone_folder: &Path) -> Result<GitSettings, GitError> {
        if let Some(common) = self.common_settings()? {
            return Ok(common);
        }
        let environment = &self.runner.environment;
        let config = if relative_paths::are_config_files_relative(environment) {
            self.config(root)?
        } else {
            self.config(Path::new("."))?
        };
        let sections = config.sections(Some(clone_folder))?;
        Ok(GitSettings::new(sections, Some(root), environment))
    }

    pub fn list(&self, remote: &Remote, query: RefsQuery) -> Result<Refs, GitError> {
        let arguments = match query {
            RefsQuery::Named => ["ls-remote", "--heads", "--tags", "origin"],
            RefsQuery::Head => ["ls-remote", "--symref", "origin", "HEAD"],
        };
        let repository = self.repository(remote, false)?;
        let listing = self
            .runner
            .over_network(&repository, &arguments, Retry::Always)?;
        Ok(Refs::parse(&listing))
    }

    /// Callers that want the same remote at about the same time share one fetch.
    pub fn check_out(
        &self,
        remote: &Remote,
        revision: &Revision,
        builder: &mut PackageBuilder,
    ) -> Result<(), GitError> {
        let fetch = |revisions: &[Revision]| self.fetch(remote, revisions);
        let (objects, commit) = match self.batches.join(remote, revision, fetch)? {
            Fetched::Commits(objects) => (objects, revision.text().to_owned()),
            Fetched::History(objects) => {
                let commit = self.find(&objects, revision)?;
                (objects, commit)
            }
        };
        let mut checkout = self.repository(remote, objects.is_sha256)?;
        checkout.prepare_checkout(&objects, builder.files())?;
        let arguments = ["checkout", "--quiet", "--force", "--detach", &commit, "--"];
        self.runner.locally(&checkout, &arguments)?;
        if builder.files().join(".gitmodules").exists() {
            let arguments = ["submodule", "update", "--init", "--recursive", "--progress"];
            self.runner
                .over_network(&checkout, &arguments, Retry::Always)?;
        }
        Ok(builder.adopt(".git")?)
    }

    fn read_common_settings(&self) -> Result<Option<GitSettings>, GitError> {
        let environment = &self.runner.environment;
        if relative_paths::are_config_files_relative(environment) {
            return Ok(None);
        }
        let config = self.config(Path::new("."))?;
        if config.depends_on_folder() {
            return Ok(None);
        }
        let sections = config.sections(None)?;
        if !relative_paths::find(&sections, environment).is_empty() {
            return Ok(None);
        }
        Ok(Some(GitSettings::new(sections, None, environment)))
    }

    fn config(&self, folder: &Path) -> Result<Arc<Config>, GitError> {
        let cell = {
            let mut configs = self.configs.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(configs.entry(folder.to_owned()).or_default())
        };
        let reader = ConfigReader {
            children: &self.runner.children,
            environment: &self.runner.environment,
            folder,
        };
        cell.get_or_init(|| reader.read().map(Arc::new)).clone()
    }

    fn repository(&self, remote: &Remote, is_sha256: bool) -> Result<Repository, GitError> {
        Repository::create(&self.runner.children, &self.cache, remote, is_sha256)
    }

    /// Tries the cheapest way first: all commits at once, then each alone, then the whole history.
    /// One revision's failure is not another's.
    fn fetch(&self, remote: &Remote, revisions: &[Revision]) -> Vec<Result<Fetched, GitError>> {
        let is_commit = |revision: &&Revision| matches!(revision, Revision::Commit(_));
        let commits: Vec<&Revision> = revisions.iter().filter(is_commit).collect();
        // Some servers answer one unknown commit with a 500, so a group is split, not retried.
        let together = match commits.len() {
            0 | 1 => None,
            _ => self.fetch_commits(remote, &commits, Retry::OnlyToConnect),
        };
        let mut history = None;
        let mut outcome_for = |revision: &Revision| {
            if is_commit(&revision) {
                let alone = || self.fetch_commits(remote, &[revision], Retry::UnlessRefused);
                if let Some(outcome) = together.clone().or_else(alone) {
                    return outcome;
                }
            }
            let fetch_history = || self.fetch_history(remote, revisions);
            history.get_or_insert_with(fetch_history).clone()
        };
        revisions.iter().map(&mut outcome_for).collect()
    }

    /// Fetches just these commits. `None` if the server may have refused to hand out one of them.
    fn fetch_commits(
        &self,
        remote: &Remote,
        commits: &[&Revision],
        retry: Retry,
    ) -> Option<Result<Fetched, GitError>> {
        let mut arguments = [&FETCH[..], &["--depth=1", "origin"]].concat();
        arguments.extend(commits.iter().map(|commit| commit.text()));
        let is_sha256 = commits.iter().any(|commit| commit.is_sha256());
        let outcome = self.repository(remote, is_sha256).and_then(|repository| {
            self.runner.over_network(&repository, &arguments, retry)?;
            Ok(Fetched::Commits(Arc::new(repository)))
        });
        match outcome {
            Err(error) if error.fault().is_some_and(Fault::may_be_refusal) => None,
            outcome => Some(outcome),
        }
    }

    /// Fetches every branch and tag, with enough to find all of `revisions`.
    fn fetch_history(&self, remote: &Remote, revisions: &[Revision]) -> Result<Fetched, GitError> {
        let mut arguments = FETCH.to_vec();
        arguments.extend([
            "origin",
            "+refs/heads/*:refs/remotes/origin/*",
            "+refs/tags/*:refs/tags/*",
        ]);
        if revisions
            .iter()
            .any(|revision| starts_from_head(revision.text()))
        {
            arguments.push("+HEAD:refs/remotes/origin/HEAD");
        }
        let repository = self.repository(remote, revisions.iter().any(Revision::is_sha256))?;
        self.runner
            .over_network(&repository, &arguments, Retry::Always)?;
        Ok(Fetched::History(Arc::new(repository)))
    }

    /// The id of the commit that `revision` means in a whole history.
    fn find(&self, history: &Repository, revision: &Revision) -> Result<String, GitError> {
        let wanted = revision.text();
        for prefix in ["", "refs/remotes/origin/", "refs/tags/"] {
            let name = format!("{prefix}{wanted}^{{commit}}");
            let mut command = history.command(&["rev-parse", "--verify", "--quiet", &name]);
            let output = self.runner.children.run(&mut command, None)?;
            if output.succeeded {
                return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
            }
        }
        Err(GitError::UnknownRef {
            url: history.remote.url.clone(),
            reference: wanted.to_owned(),
            is_shallow: false,
        })
    }
}

fn starts_from_head(revision: &str) -> bool {
    let name = revision.trim_start_matches("origin/");
    name.starts_with("HEAD") || name.starts_with('@')
}
