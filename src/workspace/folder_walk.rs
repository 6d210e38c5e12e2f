//! Finds the folders that hold configuration, skipping hidden and git-ignored ones.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use rayon::prelude::*;

use super::location::checkout_of;
use crate::config::file_names;
use crate::format::lock_file;
use crate::model::engine::{Dialect, Flavor};
use crate::model::file_error::{FileError, IoContext};
use crate::model::{file_name, slash_path};
use crate::store::disk;

pub(super) struct Folder {
    /// As the user would name it: the start of the walk, joined with `below`.
    pub name: String,
    pub below: String,
    pub has_lock_file: bool,
    /// Without it, the folder has only its lock file.
    pub has_configuration: bool,
}

/// One file of ignore rules, on top of those that it overrides.
struct Rules {
    patterns: Gitignore,
    outer: Stack,
}

type Stack = Option<Arc<Rules>>;

fn push(outer: Stack, folder: &Path, file: &Path) -> Stack {
    let mut builder = GitignoreBuilder::new(folder);
    builder.add(file);
    match builder.build() {
        Ok(patterns) if !patterns.is_empty() => Some(Arc::new(Rules { patterns, outer })),
        _ => outer,
    }
}

fn is_ignored(stack: &Stack, folder: &Path) -> bool {
    let innermost_first = std::iter::successors(stack.as_deref(), |rules| rules.outer.as_deref());
    let mut verdicts = innermost_first.map(|rules| rules.patterns.matched(folder, true));
    verdicts
        .find(|verdict| !verdict.is_none())
        .is_some_and(|verdict| verdict.is_ignore())
}

/// The rules that reach `folder` from the rest of its checkout.
fn rules_above(folder: &Path) -> Stack {
    let top = checkout_of(folder)?;
    let global = gitconfig_excludes_path().filter(|file| file.is_file());
    let mut stack = global.and_then(|file| push(None, top, &file));
    stack = push(stack, top, &top.join(".git/info/exclude"));
    let above: Vec<_> = folder
        .ancestors()
        .skip(1)
        .take_while(|above| above.starts_with(top))
        .collect();
    for folder in above.into_iter().rev() {
        stack = push(stack, folder, &folder.join(".gitignore"));
    }
    stack
}

/// `real` is `start` with its links resolved. `visit` is called in parallel, once for each folder with configuration
/// or a lock file.
pub(super) fn walk<T: Send>(
    start: &str,
    real: &Path,
    dialect: &Dialect,
    visit: &(dyn Fn(Folder) -> T + Sync),
) -> Result<Vec<T>, FileError> {
    Walk {
        start,
        real,
        dialect,
        visit,
    }
    .descend(String::new(), rules_above(real))
}

struct Walk<'a, T> {
    start: &'a str,
    real: &'a Path,
    dialect: &'a Dialect,
    visit: &'a (dyn Fn(Folder) -> T + Sync),
}

impl<T: Send> Walk<'_, T> {
    fn descend(&self, below: String, mut stack: Stack) -> Result<Vec<T>, FileError> {
        let name = slash_path::join(self.start, &below);
        let path = file_name::to_path(&name);
        let real = |below: &str| self.real.join(file_name::to_path(below));
        let is_out_of_reach = |error: &std::io::Error| {
            error.kind() == ErrorKind::PermissionDenied || disk::is_absent(error)
        };
        let entries = match path.read_dir() {
            // As with git, a folder that cannot be entered is passed over: it may be a container's, or just deleted.
            Err(error) if !below.is_empty() && is_out_of_reach(&error) => return Ok(Vec::new()),
            entries => entries.context("read", &path)?,
        };

        let mut folders = Vec::new();
        let mut has_configuration = false;
        let mut has_lock_file = false;
        let mut is_for_other_engine = false;
        for entry in entries {
            let entry = entry.context("read", &path)?;
            match file_name::to_text(&entry.file_name()).as_str() {
                ".gitignore" => stack = push(stack, &real(&below), &entry.path()),
                lock_file::NAME => has_lock_file = true,
                hidden if hidden.starts_with('.') => {}
                folder if entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                    folders.push(slash_path::join(&below, folder))
                }
                file if file_names::is_configuration(file, self.dialect) => {
                    has_configuration = true
                }
                file => {
                    is_for_other_engine |=
                        file_names::is_configuration(file, Flavor::OpenTofu.dialect())
                }
            }
        }
        folders.retain(|folder| stack.is_none() || !is_ignored(&stack, &real(folder)));

        let inner = folders
            .into_par_iter()
            .map(|folder| self.descend(folder, stack.clone()));
        let inner = inner.collect::<Result<Vec<_>, _>>()?;
        // The lock file of a root that only the other engine reads is not this engine's to change.
        let has_lone_lock_file = has_lock_file && !is_for_other_engine;
        let own = (has_configuration || has_lone_lock_file).then(|| {
            (self.visit)(Folder {
                name,
                below,
                has_lock_file,
                has_configuration,
            })
        });
        Ok(own.into_iter().chain(inner.into_iter().flatten()).collect())
    }
}
