//! Decides which folders are roots.
//!
//! A folder with configuration is a root if it has a backend or a lock file, or if nothing calls it and it is not
//! below a folder named `modules`. Fresh stamps know enough to decide that without parsing.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::folder_walk::{self, Folder};
use super::selection::Selection;
use super::stamp::{Checker, Verdict};
use crate::config::module::Module;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::file_error::IoContext;
use crate::model::{redact, slash_path};
use crate::task::Context;
use crate::task::parse::Parse;
use crate::task::settings::Settings;

/// What discovery needs to know of a folder's configuration.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Facts {
    has_backend: bool,
    local_sources: Vec<String>,
}

impl Facts {
    pub fn of(module: &Module) -> Self {
        Self {
            has_backend: module.backend.is_some(),
            local_sources: module.local_sources(),
        }
    }
}

pub struct Candidate {
    pub name: String,
    /// Absolute, with links resolved.
    pub path: PathBuf,
    pub verdict: Verdict,
    below: String,
    /// It was named, or has a lock file.
    is_certain: bool,
}

pub struct Survey {
    /// Sorted by name.
    candidates: Vec<Candidate>,
}

impl Survey {
    pub fn take(settings: &Settings, selection: &Selection, threads: usize) -> Result<Self> {
        let checker = Checker::new(settings);
        let folders = if selection.folders.is_empty() {
            &[".".to_owned()][..]
        } else {
            &selection.folders
        };
        let survey = |start: &String| -> Result<Vec<Candidate>> {
            let real = Path::new(start)
                .canonicalize()
                .and_then(|real| real.read_dir().map(|_| real))
                .context("open", start.as_ref())?;
            let candidate = |Folder {
                                 name,
                                 below,
                                 has_lock_file,
                             }| {
                let path = if below.is_empty() {
                    real.clone()
                } else {
                    real.join(&below)
                };
                Candidate {
                    verdict: checker.check(name.as_ref(), &path),
                    path,
                    name,
                    below,
                    is_certain: has_lock_file || !selection.is_recursive,
                }
            };
            match selection.is_recursive {
                true => folder_walk::walk(start, settings.dialect(), &candidate),
                false => Ok(vec![candidate(Folder {
                    name: start.clone(),
                    below: String::new(),
                    has_lock_file: false,
                })]),
            }
        };
        let mut candidates = match folders {
            [only] if !selection.is_recursive => survey(only)?,
            _ => {
                // The calling thread joins in, which spares starting one. Failing means that the pool exists already.
                let _ = rayon::ThreadPoolBuilder::new()
                    .num_threads(threads)
                    .use_current_thread()
                    .build_global();
                folders
                    .par_iter()
                    .map(survey)
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .flatten()
                    .collect()
            }
        };
        candidates.sort_by(|a, b| a.name.cmp(&b.name));
        if folders.len() > 1 {
            let mut seen = HashSet::new();
            candidates.retain(|candidate| seen.insert(candidate.path.clone()));
        }
        if candidates.len() > 1
            && Path::new(&settings.data_dir).is_absolute()
            && settings.writes_data_dir()
        {
            let detail = format!(
                "TF_DATA_DIR is {}, which all roots would share.",
                settings.data_dir
            );
            return Err(Diagnostic::error("One data folder for many roots", detail)
                .hint("make TF_DATA_DIR relative, or name one root"));
        }
        Ok(Self { candidates })
    }

    /// The roots, if they can be told without parsing and none of them needs work.
    pub fn roots_if_all_fresh(&self, selection: &Selection) -> Option<Vec<&Candidate>> {
        let facts = self.facts_from_stamps();
        if selection.changed_since.is_some() || self.unknown(&facts).next().is_some() {
            return None;
        }
        let roots = shard(
            selection,
            self.classify(&facts)
                .into_iter()
                .filter(|root| !selection.excludes(&root.name, &root.below))
                .collect(),
        );
        roots
            .iter()
            .all(|root| matches!(root.verdict, Verdict::Fresh(_)))
            .then_some(roots)
    }

    pub fn certain_roots(&self, selection: &Selection) -> impl Iterator<Item = &Candidate> {
        let is_in = move |root: &&Candidate| {
            root.is_certain
                && !selection.needs_whole_picture()
                && !selection.excludes(&root.name, &root.below)
        };
        self.candidates.iter().filter(is_in)
    }

    pub async fn roots(&self, cx: &Context, selection: &Selection) -> Result<Vec<&Candidate>> {
        let from_stamps = self.facts_from_stamps();
        let unknown: Vec<_> = self.unknown(&from_stamps).collect();
        let parses = unknown.iter().map(|folder| {
            cx.spawn(Parse::new(
                folder.path.clone(),
                None,
                0,
                redact::printable(&folder.name),
            ))
        });
        // A folder that cannot be read may still be a root, and then reports that itself.
        let parsed: Vec<_> = join_all(parses)
            .await
            .into_iter()
            .map(|parsed| {
                parsed
                    .map(|parsed| Facts::of(&parsed.module))
                    .unwrap_or_default()
            })
            .collect();
        let mut facts = from_stamps;
        facts.extend(
            unknown
                .iter()
                .map(|folder| folder.name.clone())
                .zip(&parsed),
        );

        let all = self.classify(&facts);
        let mut roots: Vec<_> = all
            .iter()
            .copied()
            .filter(|root| !selection.excludes(&root.name, &root.below))
            .collect();
        if let Some(reference) = &selection.changed_since {
            roots = super::changed::reached_by_changes(cx, roots, &all, reference).await?;
        }
        Ok(shard(selection, roots))
    }

    fn facts_from_stamps(&self) -> HashMap<String, &Facts> {
        let fresh = self.candidates.iter().filter_map(|root| {
            if let Verdict::Fresh(fresh) = &root.verdict {
                Some((root, fresh))
            } else {
                None
            }
        });
        fresh
            .flat_map(|(root, fresh)| {
                fresh
                    .folders
                    .iter()
                    .map(|(dir, facts)| (slash_path::join(&root.name, dir), facts))
            })
            .collect()
    }

    /// Folders whose configuration must be read before the roots are known.
    fn unknown<'a>(
        &'a self,
        facts: &HashMap<String, &Facts>,
    ) -> impl Iterator<Item = &'a Candidate> {
        let calls_matter = self
            .candidates
            .iter()
            .any(|folder| !folder.is_certain && !folder.is_below_modules());
        self.candidates.iter().filter(move |folder| {
            (calls_matter || !folder.is_certain) && !facts.contains_key(&folder.name)
        })
    }

    fn classify(&self, facts: &HashMap<String, &Facts>) -> Vec<&Candidate> {
        let has_backend = |folder: &Candidate| {
            facts
                .get(&folder.name)
                .is_some_and(|facts| facts.has_backend)
        };
        let is_in_doubt = |folder: &Candidate| {
            !folder.is_certain && !has_backend(folder) && !folder.is_below_modules()
        };
        let called = if self.candidates.iter().any(is_in_doubt) {
            self.called(facts)
        } else {
            HashSet::new()
        };
        self.candidates
            .iter()
            .filter(|folder| {
                folder.is_certain
                    || has_backend(folder)
                    || (is_in_doubt(folder) && !called.contains(&folder.path))
            })
            .collect()
    }

    fn called(&self, facts: &HashMap<String, &Facts>) -> HashSet<PathBuf> {
        let by_name: HashMap<_, _> = self
            .candidates
            .iter()
            .map(|folder| (folder.name.as_str(), &folder.path))
            .collect();
        let mut called = HashSet::new();
        for caller in &self.candidates {
            for source in facts
                .get(&caller.name)
                .into_iter()
                .flat_map(|facts| &facts.local_sources)
            {
                // The walk follows no links, so a name that it found needs no resolving.
                let found = by_name
                    .get(slash_path::join(&caller.name, source).as_str())
                    .map(|path| (*path).clone());
                called.extend(
                    found
                        .or_else(|| caller.path.join(source).canonicalize().ok())
                        .filter(|path| *path != caller.path),
                );
            }
        }
        called
    }
}

impl Candidate {
    fn is_below_modules(&self) -> bool {
        self.below.split('/').any(|part| part == "modules")
    }
}

fn shard<'a>(selection: &Selection, roots: Vec<&'a Candidate>) -> Vec<&'a Candidate> {
    match selection.shard {
        Some(shard) => shard.take(roots),
        None => roots,
    }
}
