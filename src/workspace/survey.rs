//! Chooses a run's roots: the candidates that are roots, narrowed by the flags and the project file.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;

use super::candidate::{self, Candidate};
use super::command::StampUse;
use super::error::WorkspaceError;
use super::explanation::{ListedRoot, ReachingChange, RootReason};
use super::freshness::{Fresh, Verdict};
use super::selection::Selection;
use super::{changed, classify, hints};
use crate::apply::stamp::FolderFacts;
use crate::model::diagnostic::Diagnostic;
use crate::plan::Root;
use crate::plan::engine::OwnEvidence;
use crate::plan::reader::{Reader, SharedReads};
use crate::plan::settings::Settings;
use crate::query::Context;
use crate::scheduler::Workers;
use crate::source::engine::Engine;
use crate::store::observation::Names;

pub(super) struct Chosen<T> {
    pub roots: Vec<T>,
    /// Under `-changed-since`, what reaches each root, by its path.
    pub changes: HashMap<PathBuf, ReachingChange>,
    pub hints: Vec<Diagnostic>,
}

pub(super) struct Survey {
    pub reads: Arc<SharedReads>,
    settings: Arc<Settings>,
    selection: Selection,
    /// Sorted by name.
    candidates: Vec<Candidate>,
}

impl Survey {
    pub fn take(
        settings: Arc<Settings>,
        selection: Selection,
        usage: StampUse,
        workers: Workers,
    ) -> Result<Self, WorkspaceError> {
        Ok(Self {
            candidates: candidate::find_all(&selection, &settings, usage, workers)?,
            reads: Arc::default(),
            settings,
            selection,
        })
    }

    pub fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter()
    }

    /// The roots, if they can be told without parsing and none of them needs work.
    pub fn roots_if_all_fresh(&self) -> Option<Chosen<(&Root, &Fresh)>> {
        let facts = classify::facts_from_stamps(&self.candidates);
        if self.selection.changed_since.is_some()
            || !classify::in_need_of_parsing(&self.candidates, &facts).is_empty()
        {
            return None;
        }
        let mut roots = classify::roots(&self.candidates, &facts);
        let found = roots.clone();
        roots.retain(|root| !self.is_excluded(root));
        let roots = self.share(roots).into_iter();
        let roots = roots
            .map(|candidate| match &candidate.verdict {
                Verdict::Fresh(fresh) => Some((&candidate.root, fresh)),
                Verdict::InDoubt(_) | Verdict::Stale(_) => None,
            })
            .collect::<Option<_>>()?;
        Some(Chosen {
            roots,
            changes: HashMap::new(),
            hints: self.hints(&found),
        })
    }

    /// Those that are selected whatever the other folders hold.
    pub fn certain_roots(&self) -> impl Iterator<Item = &Candidate> {
        let stands_alone = !self.selection.needs_whole_picture();
        self.candidates()
            .filter(move |root| stands_alone && root.is_certain && !self.is_excluded(root))
    }

    pub async fn roots(&self, cx: &Context) -> Result<Chosen<&Candidate>, WorkspaceError> {
        let mut facts = classify::facts_from_stamps(&self.candidates);
        let unknown = classify::in_need_of_parsing(&self.candidates, &facts);
        let parses = unknown
            .iter()
            .map(|folder| self.parse_facts(cx, &folder.root));
        let parsed = join_all(parses).await;
        let names = unknown.iter().map(|folder| folder.root.name.clone());
        facts.extend(names.zip(&parsed));
        let all = classify::roots(&self.candidates, &facts);

        let mut roots: Vec<_> = all
            .iter()
            .copied()
            .filter(|root| !self.is_excluded(root))
            .collect();
        let mut changes = HashMap::new();
        if let Some(reference) = &self.selection.changed_since {
            let readers = roots
                .iter()
                .map(|candidate| self.reader(&candidate.root))
                .collect();
            let folders = all
                .iter()
                .map(|candidate| candidate.root.path.clone())
                .collect();
            let question = changed::Question {
                reference,
                settings: &self.settings,
                project_files: self.selection.project_file.places(&self.settings.project),
                all_roots: folders,
            };
            changes = changed::reached(cx, readers, question).await?;
            roots.retain(|candidate| changes.contains_key(&candidate.root.path));
        }
        Ok(Chosen {
            roots: self.share(roots),
            changes,
            hints: self.hints(&all),
        })
    }

    /// For the result of a search. Reasons may cost a parse that the choice did not need.
    pub async fn list(
        &self,
        cx: &Context,
        mut chosen: Chosen<&Candidate>,
        gives_reasons: bool,
    ) -> Vec<ListedRoot> {
        let mut listed = Vec::new();
        for candidate in chosen.roots {
            let change = chosen.changes.remove(&candidate.root.path);
            listed.push(async move {
                let reasons = match gives_reasons {
                    true => self.reasons(cx, candidate).await,
                    false => Vec::new(),
                };
                ListedRoot {
                    root: candidate.root.clone(),
                    reasons,
                    change,
                }
            });
        }
        join_all(listed).await
    }

    async fn reasons(&self, cx: &Context, found: &Candidate) -> Vec<RootReason> {
        let has_backend = self.parse_facts(cx, &found.root).await.has_backend;
        match (has_backend, found.is_certain) {
            (true, true) => vec![RootReason::Backend, RootReason::LockFile],
            (true, false) => vec![RootReason::Backend],
            (false, true) => vec![RootReason::LockFile],
            (false, false) => vec![RootReason::NotCalled],
        }
    }

    /// Lone lock files are dealt out by themselves, so that a shard has the same roots in every command.
    fn share<'a>(&self, sorted: Vec<&'a Candidate>) -> Vec<&'a Candidate> {
        let (lone, roots) = sorted
            .into_iter()
            .partition(|folder| folder.is_lone_lock_file);
        [self.selection.share(roots), self.selection.share(lone)].concat()
    }

    /// `found` are the roots before any was left out.
    fn hints(&self, found: &[&Candidate]) -> Vec<Diagnostic> {
        let Selection {
            project_file,
            folders,
            ..
        } = &self.selection;
        let unread = project_file.passed_over(folders, &self.settings.project);
        let mut hints = Vec::from_iter(unread.as_deref().map(hints::unread_project_file));
        for exclusion in &self.selection.exclusions {
            let is_covered =
                |folder: &Candidate| exclusion.covers(&folder.root.name, &folder.below);
            if !self.candidates().any(is_covered) {
                let names: Vec<_> = self
                    .candidates()
                    .map(|folder| folder.root.name.as_str())
                    .collect();
                hints.push(hints::unused_exclusion(exclusion, &names));
            }
        }
        if found.is_empty() {
            hints.extend(hints::for_no_roots(&self.selection.folders));
        } else if found
            .iter()
            .all(|found| self.is_excluded_by_project(&found.root))
        {
            hints.push(hints::all_excluded_by_project());
        }
        hints
    }

    fn is_excluded(&self, candidate: &Candidate) -> bool {
        let Candidate { root, below, .. } = candidate;
        self.selection.excludes(&root.name, below) || self.is_excluded_by_project(root)
    }

    /// The file narrows a search. A root that is named is taken, as `terraform init` in it must work.
    fn is_excluded_by_project(&self, root: &Root) -> bool {
        self.selection.is_recursive && self.settings.project.exclude.covers(&root.path)
    }

    fn reader(&self, root: &Root) -> Reader {
        Reader::new(root.clone(), self.settings.clone(), self.reads.clone(), 0)
    }

    /// A folder that cannot be read may still be a root, and then reports that itself.
    async fn parse_facts(&self, cx: &Context, folder: &Root) -> FolderFacts {
        let reader = self.reader(folder);
        let names = reader
            .list(".", Names::Configuration)
            .ok()
            .flatten()
            .unwrap_or_default();
        let choice = self
            .settings
            .engines
            .choose(&folder.path, OwnEvidence::of(&names, &[]));
        let parsed = reader
            .parse(cx, ".", Engine::assumed(choice.flavor, None).grammar())
            .await;
        parsed
            .map(|parsed| FolderFacts::of(&parsed.summary.module))
            .unwrap_or_default()
    }
}
