//! Finds the folders that hold configuration, skipping hidden and git-ignored ones.

use std::path::Path;
use std::sync::Arc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use crate::config::file_names;
use crate::format::lock_file;
use crate::model::diagnostic::Result;
use crate::model::engine::Dialect;
use crate::model::file_error::IoContext;
use crate::model::slash_path;
use crate::store::disk;

pub struct Folder {
    /// As the user would name it: the start of the walk, joined with `below`.
    pub name: String,
    pub below: String,
    pub has_lock_file: bool,
}

/// One file of ignore rules, on top of those that it overrides.
struct Rules {
    patterns: Gitignore,
    outer: Option<Arc<Rules>>,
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
    let verdicts = std::iter::successors(stack.as_deref(), |rules| rules.outer.as_deref())
        .map(|rules| rules.patterns.matched(folder, true));
    verdicts
        .into_iter()
        .find(|verdict| !verdict.is_none())
        .is_some_and(|verdict| matches!(verdict, Match::Ignore(_)))
}

/// `visit` is called in parallel, once for each folder with configuration.
pub fn walk<T: Send>(
    start: &str,
    dialect: &Dialect,
    visit: &(dyn Fn(Folder) -> T + Sync),
) -> Result<Vec<T>> {
    let real = Path::new(start)
        .canonicalize()
        .context("open", start.as_ref())?;
    let mut stack = None;
    if let Some(top) = real.ancestors().find(|folder| folder.join(".git").exists()) {
        stack = ignore::gitignore::gitconfig_excludes_path()
            .filter(|file| file.is_file())
            .and_then(|file| push(None, top, &file));
        stack = push(stack, top, &top.join(".git/info/exclude"));
        let above: Vec<_> = real
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(top))
            .collect();
        stack = above.into_iter().rev().fold(stack, |outer, folder| {
            push(outer, folder, &folder.join(".gitignore"))
        });
    }
    Walk {
        start,
        real: &real,
        dialect,
        visit,
    }
    .descend(String::new(), stack)
}

struct Walk<'a, T> {
    start: &'a str,
    real: &'a Path,
    dialect: &'a Dialect,
    visit: &'a (dyn Fn(Folder) -> T + Sync),
}

impl<T: Send> Walk<'_, T> {
    fn descend(&self, below: String, mut stack: Stack) -> Result<Vec<T>> {
        let name = slash_path::join(self.start, &below);
        let entries = match std::fs::read_dir(&name) {
            // As with git, a folder that cannot be entered is passed over: it may be a container's, or just deleted.
            Err(error)
                if !below.is_empty()
                    && (error.kind() == std::io::ErrorKind::PermissionDenied
                        || disk::is_absent(&error)) =>
            {
                return Ok(Vec::new());
            }
            entries => entries.context("read", name.as_ref())?,
        };
        let (mut folders, mut has_configuration, mut has_lock_file) = (Vec::new(), false, false);
        for entry in entries {
            let entry = entry.context("read", name.as_ref())?;
            let Ok(entry_name) = entry.file_name().into_string() else {
                continue;
            };
            match entry_name.as_str() {
                ".gitignore" => stack = push(stack, &self.real.join(&below), &entry.path()),
                lock_file::NAME => has_lock_file = true,
                hidden if hidden.starts_with('.') => {}
                _ if entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                    folders.push(slash_path::join(&below, &entry_name))
                }
                file => has_configuration |= file_names::is_configuration(file, self.dialect),
            }
        }
        folders.retain(|folder| stack.is_none() || !is_ignored(&stack, &self.real.join(folder)));
        let inner: Vec<Vec<T>> = folders
            .into_par_iter()
            .map(|folder| self.descend(folder, stack.clone()))
            .collect::<Result<_>>()?;
        let own = has_configuration.then(|| {
            (self.visit)(Folder {
                name,
                below,
                has_lock_file,
            })
        });
        Ok(own.into_iter().chain(inner.into_iter().flatten()).collect())
    }
}
