//! Decides which folders are roots.
//!
//! A folder with configuration is a root if it has a backend or a lock file, or if nothing calls it and it is not
//! below a folder named `modules`. Fresh stamps know enough to decide that without parsing.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::candidate::Candidate;
use crate::apply::stamp::FolderFacts;
use crate::model::slash_path;
use crate::os::RealPath;

/// By the folder's name.
pub(super) type Facts<'a> = HashMap<String, &'a FolderFacts>;

pub(super) fn facts_from_stamps(candidates: &[Candidate]) -> Facts<'_> {
    let mut known = Facts::new();
    for candidate in candidates {
        let facts = candidate.verdict.facts().iter();
        known
            .extend(facts.map(|(dir, facts)| (slash_path::join(&candidate.root.name, dir), facts)));
    }
    known
}

/// Folders whose configuration must be read before the roots are known.
pub(super) fn in_need_of_parsing<'a>(
    candidates: &'a [Candidate],
    facts: &Facts<'_>,
) -> Vec<&'a Candidate> {
    let calls_matter = candidates
        .iter()
        .any(|folder| !folder.is_certain && !folder.is_below_modules());
    let is_unknown = |folder: &&Candidate| {
        (calls_matter || !folder.is_certain) && !facts.contains_key(&folder.root.name)
    };
    candidates.iter().filter(is_unknown).collect()
}

pub(super) fn roots<'a>(candidates: &'a [Candidate], facts: &Facts<'_>) -> Vec<&'a Candidate> {
    let is_root_anyway = |folder: &Candidate| {
        folder.is_certain
            || facts
                .get(&folder.root.name)
                .is_some_and(|facts| facts.has_backend)
    };
    let is_in_doubt = |folder: &Candidate| !is_root_anyway(folder) && !folder.is_below_modules();
    let called = if candidates.iter().any(is_in_doubt) {
        called(candidates, facts)
    } else {
        HashSet::new()
    };
    let is_root = |folder: &&Candidate| {
        is_root_anyway(folder) || (is_in_doubt(folder) && !called.contains(&folder.root.path))
    };
    candidates.iter().filter(is_root).collect()
}

/// The real paths of the folders that some other candidate calls.
fn called(candidates: &[Candidate], facts: &Facts<'_>) -> HashSet<PathBuf> {
    let by_name: HashMap<_, _> = candidates
        .iter()
        .map(|folder| (folder.root.name.as_str(), &folder.root.path))
        .collect();
    let mut called = HashSet::new();
    for caller in candidates.iter().map(|candidate| &candidate.root) {
        for source in facts
            .get(&caller.name)
            .into_iter()
            .flat_map(|facts| &facts.local_sources)
        {
            // The walk follows no links, so a name that it found needs no resolving.
            let found = by_name.get(slash_path::join(&caller.name, source).as_str());
            let path = found
                .map(|path| (*path).clone())
                .or_else(|| caller.path.join(source).real_path().ok());
            called.extend(path.filter(|path| *path != caller.path));
        }
    }
    called
}
