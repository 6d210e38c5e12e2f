//! Decides which folders are roots.
//!
//! A folder with configuration is a root if it has a backend or a lock file, or if nothing calls it and it is not
//! below a folder named `modules`. Fresh stamps know enough to decide that without parsing.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use rayon::prelude::*;

use super::command::StampUse;
use super::error::WorkspaceError;
use super::explanation::{ListedRoot, ReachingChange, RootReason};
use super::folder_walk::{self, Folder};
use super::freshness::{self, Fresh, Verdict};
use super::selection::Selection;
use super::{changed, hints};
use crate::apply::stamp::FolderFacts;
use crate::model::diagnostic::Diagnostic;
use crate::model::engine::Flavor;
use crate::model::file_error::{FileError, IoContext};
use crate::model::{file_name, slash_path};
use crate::plan::Root;
use crate::plan::engine::OwnEvidence;
use crate::plan::reader::{Reader, SharedReads};
use crate::plan::settings::Settings;
use crate::query::Context;
use crate::scheduler::Workers;
use crate::source::engine::Engine;
use crate::store::observation::Names;

/// A folder that may be a root.
pub(super) struct Candidate {
    pub root: Root,
    pub verdict: Verdict,
    /// Relative to the folder that was searched.
    below: String,
    /// It was named, or has a lock file.
    is_certain: bool,
    /// A search found a lock file in it, and no configuration.
    is_lone_lock_file: bool,
}

impl Candidate {
    fn is_below_modules(&self) -> bool {
        self.below.split('/').any(|part| part == "modules")
    }
}

pub(super) struct Chosen<T> {
    pub roots: Vec<T>,
    /// Under `-changed-since`, what reaches each root, by its path.
    pub changes: HashMap<PathBuf, ReachingChange>,
    pub hints: Vec<Diagnostic>,
}

/// By the folder's name.
type Facts<'a> = HashMap<String, &'a FolderFacts>;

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
        reads: Arc<SharedReads>,
        selection: Selection,
        usage: StampUse,
        workers: Workers,
    ) -> Result<Self, WorkspaceError> {
        let search = |start: &str| search(start, selection.is_recursive, &settings, usage);
        let mut candidates = match &selection.folders[..] {
            [] if !selection.is_recursive => search(".")?,
            [only] if !selection.is_recursive => search(only)?,
            [] => workers.start_cpu_pool()?.install(|| search("."))?,
            folders => {
                let search_all = || {
                    folders
                        .par_iter()
                        .map(|start| search(start))
                        .collect::<Result<Vec<_>, _>>()
                };
                workers
                    .start_cpu_pool()?
                    .install(search_all)?
                    .into_iter()
                    .flatten()
                    .collect()
            }
        };
        candidates.retain(|folder| selection.takes_lone_lock_files || !folder.is_lone_lock_file);
        candidates.sort_by(|one, other| one.root.name.cmp(&other.root.name));
        if selection.folders.len() > 1 {
            let mut seen = HashSet::new();
            candidates.retain(|candidate| seen.insert(candidate.root.path.clone()));
        }
        Ok(Self {
            reads,
            settings,
            selection,
            candidates,
        })
    }

    pub fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter()
    }

    /// The roots, if they can be told without parsing and none of them needs work.
    pub fn roots_if_all_fresh(&self) -> Option<Chosen<(&Root, &Fresh)>> {
        let facts = self.facts_from_stamps();
        if self.selection.changed_since.is_some() || !self.unknown(&facts).is_empty() {
            return None;
        }
        let mut roots = self.classify(&facts);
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
        let unknown = self.unknown(&self.facts_from_stamps());
        let parsed = join_all(
            unknown
                .iter()
                .map(|folder| self.parse_facts(cx, &folder.root)),
        )
        .await;
        let mut facts = self.facts_from_stamps();
        facts.extend(
            unknown
                .iter()
                .map(|folder| folder.root.name.clone())
                .zip(&parsed),
        );
        let all = self.classify(&facts);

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

    fn facts_from_stamps(&self) -> Facts<'_> {
        let mut known = Facts::new();
        for candidate in &self.candidates {
            let facts = candidate.verdict.facts().iter();
            known.extend(
                facts.map(|(dir, facts)| (slash_path::join(&candidate.root.name, dir), facts)),
            );
        }
        known
    }

    /// Folders whose configuration must be read before the roots are known.
    fn unknown(&self, facts: &Facts<'_>) -> Vec<&Candidate> {
        let calls_matter = self
            .candidates()
            .any(|folder| !folder.is_certain && !folder.is_below_modules());
        let is_unknown = |folder: &&Candidate| {
            (calls_matter || !folder.is_certain) && !facts.contains_key(&folder.root.name)
        };
        self.candidates().filter(is_unknown).collect()
    }

    fn classify(&self, facts: &Facts<'_>) -> Vec<&Candidate> {
        let is_root_anyway = |folder: &Candidate| {
            folder.is_certain
                || facts
                    .get(&folder.root.name)
                    .is_some_and(|facts| facts.has_backend)
        };
        let is_in_doubt =
            |folder: &Candidate| !is_root_anyway(folder) && !folder.is_below_modules();
        let called = if self.candidates().any(is_in_doubt) {
            self.called(facts)
        } else {
            HashSet::new()
        };
        let is_root = |folder: &&Candidate| {
            is_root_anyway(folder) || (is_in_doubt(folder) && !called.contains(&folder.root.path))
        };
        self.candidates().filter(is_root).collect()
    }

    fn called(&self, facts: &Facts<'_>) -> HashSet<PathBuf> {
        let by_name: HashMap<_, _> = self
            .candidates()
            .map(|folder| (folder.root.name.as_str(), &folder.root.path))
            .collect();
        let mut called = HashSet::new();
        for caller in self.candidates().map(|candidate| &candidate.root) {
            for source in facts
                .get(&caller.name)
                .into_iter()
                .flat_map(|facts| &facts.local_sources)
            {
                // The walk follows no links, so a name that it found needs no resolving.
                let found = by_name.get(slash_path::join(&caller.name, source).as_str());
                let path = found
                    .map(|path| (*path).clone())
                    .or_else(|| caller.path.join(source).canonicalize().ok());
                called.extend(path.filter(|path| *path != caller.path));
            }
        }
        called
    }
}

/// Stamps are checked as their folders are found, on the same threads.
fn search(
    start: &str,
    is_recursive: bool,
    settings: &Settings,
    usage: StampUse,
) -> Result<Vec<Candidate>, FileError> {
    let start_path = file_name::to_path(start);
    let real = start_path.canonicalize().context("open", &start_path)?;
    real.read_dir().context("open", &start_path)?;
    let candidate = |folder: Folder| {
        let path = if folder.below.is_empty() {
            real.clone()
        } else {
            real.join(file_name::to_path(&folder.below))
        };
        let root = Root {
            name: folder.name,
            path,
        };
        Candidate {
            verdict: freshness::check(&root, settings, usage),
            root,
            below: folder.below,
            is_certain: folder.has_lock_file || !is_recursive,
            is_lone_lock_file: !folder.has_configuration,
        }
    };
    if !is_recursive {
        return Ok(vec![candidate(Folder {
            name: start.to_owned(),
            below: String::new(),
            has_lock_file: false,
            has_configuration: true,
        })]);
    }
    // OpenTofu reads every file that Terraform does, and its own files make a root ask for it.
    let widest = settings.engines.forced_flavor().unwrap_or(Flavor::OpenTofu);
    folder_walk::walk(start, &real, widest.dialect(), &candidate)
}
