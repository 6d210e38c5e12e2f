//! Finds the folders that may be roots, and checks their stamps on the way.

use std::collections::HashSet;

use rayon::prelude::*;

use super::command::StampUse;
use super::error::WorkspaceError;
use super::folder_walk::{self, Folder};
use super::freshness::{self, Verdict};
use super::selection::Selection;
use crate::model::engine::Flavor;
use crate::model::file_error::{FileError, IoContext};
use crate::model::file_name;
use crate::os::RealPath;
use crate::plan::Root;
use crate::plan::settings::Settings;
use crate::scheduler::Workers;

/// A folder that may be a root.
pub(super) struct Candidate {
    pub root: Root,
    pub verdict: Verdict,
    /// Relative to the folder that was searched.
    pub below: String,
    /// It was named, or has a lock file.
    pub is_certain: bool,
    /// A search found a lock file in it, and no configuration.
    pub is_lone_lock_file: bool,
}

impl Candidate {
    pub fn is_below_modules(&self) -> bool {
        self.below.split('/').any(|part| part == "modules")
    }
}

/// Sorted by name. A run on one folder starts no thread.
pub(super) fn find_all(
    selection: &Selection,
    settings: &Settings,
    usage: StampUse,
    workers: Workers,
) -> Result<Vec<Candidate>, WorkspaceError> {
    let search = |start: &str| search(start, selection.is_recursive, settings, usage);
    let mut candidates = match &selection.folders[..] {
        [] if !selection.is_recursive => search(".")?,
        [only] if !selection.is_recursive => search(only)?,
        [] => workers.start_cpu_pool()?.install(|| search("."))?,
        folders => {
            let searches = folders.par_iter().map(|start| search(start));
            let found: Result<Vec<_>, _> = workers.start_cpu_pool()?.install(|| searches.collect());
            found?.into_iter().flatten().collect()
        }
    };
    candidates.retain(|folder| selection.takes_lone_lock_files || !folder.is_lone_lock_file);
    candidates.sort_by(|one, other| one.root.name.cmp(&other.root.name));
    if selection.folders.len() > 1 {
        let mut seen = HashSet::new();
        candidates.retain(|candidate| seen.insert(candidate.root.path.clone()));
    }
    Ok(candidates)
}

/// Stamps are checked as their folders are found, on the same threads.
fn search(
    start: &str,
    is_recursive: bool,
    settings: &Settings,
    usage: StampUse,
) -> Result<Vec<Candidate>, FileError> {
    let start_path = file_name::to_path(start);
    let real = start_path.real_path().context("open", &start_path)?;
    real.read_dir().context("open", &start_path)?;
    let candidate = |folder: Folder| {
        // Part by part, so that on Windows a root has one spelling wherever the search began.
        let mut path = real.clone();
        path.extend(file_name::to_path(&folder.below).components());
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
