//! Asks git what has changed, in each checkout that a root reads from.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::reach::Reach;
use crate::config::file_names;
use crate::format::lock_file;
use crate::model::engine::Flavor;
use crate::model::file_error::IoContext;
use crate::model::file_name;
use crate::os::RealPath;
use crate::source::child::Children;
use crate::source::git::local_command;
use crate::store::package::native_path;
use crate::workspace::error::WorkspaceError;
use crate::workspace::explanation::{ReachingChange, Route};
use crate::workspace::location::{checkout_of, current_folder};

/// Whether a change at this absolute path reaches no root.
type IsIgnored<'a> = &'a (dyn Fn(&Path) -> bool + Sync);

pub(super) struct Checkouts<'a> {
    children: &'a Children,
    reference: &'a str,
    root_folders: HashSet<PathBuf>,
    is_ignored: IsIgnored<'a>,
    current_folder: PathBuf,
    /// By the nearest folder with a `.git`.
    changes: BTreeMap<PathBuf, Changes>,
    /// Checkouts that git could not compare.
    failed: HashSet<PathBuf>,
}

#[derive(Default)]
struct Changes {
    /// Absolute. Renames count on both sides.
    paths: BTreeSet<PathBuf>,
    /// Those paths and the folders for which they count, each with the first path that does.
    touched: HashMap<PathBuf, PathBuf>,
}

impl<'a> Checkouts<'a> {
    pub fn new(
        children: &'a Children,
        reference: &'a str,
        root_folders: HashSet<PathBuf>,
        is_ignored: IsIgnored<'a>,
    ) -> Self {
        Self {
            children,
            reference,
            root_folders,
            is_ignored,
            current_folder: current_folder(),
            changes: BTreeMap::new(),
            failed: HashSet::new(),
        }
    }

    /// The first change in a root's own checkout. It is an error if git cannot tell.
    pub fn any_change_around(&mut self, root: &Path) -> Result<Option<PathBuf>, WorkspaceError> {
        // Without a `.git`, variables may name the repository. If they do not, git says what is wrong.
        let changes = self.changes_in(checkout_of(root).unwrap_or(root))?;
        Ok(changes.paths.first().cloned())
    }

    /// Those of the checkouts that have been asked so far.
    pub fn known_changes(&self) -> impl Iterator<Item = &Path> {
        let paths = self.changes.values().flat_map(|changes| &changes.paths);
        paths.map(PathBuf::as_path)
    }

    pub fn change_at(&mut self, reach: &Reach) -> Option<ReachingChange> {
        let (Reach::Path(path) | Reach::NamesStarting(path, _)) = reach;
        if let Some(checkout) = checkout_of(path) {
            // The folders above a checkout are searched for pin files, and a file that is not there needs no history.
            let is_unknown = self.failed.contains(checkout) || self.changes_in(checkout).is_err();
            if is_unknown {
                self.failed.insert(checkout.to_owned());
                return path.symlink_metadata().is_ok().then(|| ReachingChange {
                    path: path.clone(),
                    route: Route::NotCompared,
                });
            }
        }
        let path = self
            .changes
            .values()
            .find_map(|changes| changes.at(reach))?;
        Some(ReachingChange {
            path: path.clone(),
            route: Route::Read,
        })
    }

    fn changes_in(&mut self, checkout: &Path) -> Result<&Changes, WorkspaceError> {
        if !self.changes.contains_key(checkout) {
            let changes = Changes::new(self.list(&self.top_of(checkout)?)?, &self.root_folders);
            self.changes.insert(checkout.to_owned(), changes);
        }
        Ok(&self.changes[checkout])
    }

    /// The ref is one of the repository that the user is in, where a submodule counts as a whole.
    fn top_of(&self, checkout: &Path) -> Result<PathBuf, WorkspaceError> {
        let mut top = self
            .git_path(checkout, "--show-toplevel")?
            .unwrap_or_else(|| checkout.to_owned());
        while !self.current_folder.starts_with(&top)
            && let Some(outer) = self.git_path(&top, "--show-superproject-working-tree")?
        {
            top = outer;
        }
        Ok(top)
    }

    fn git_path(&self, folder: &Path, question: &str) -> Result<Option<PathBuf>, WorkspaceError> {
        let answer = self.git(folder, &["rev-parse", question])?;
        let path = native_path(answer.strip_suffix(b"\n").unwrap_or(&answer));
        match path.as_os_str().is_empty() {
            true => Ok(None),
            false => Ok(Some(path.real_path().context("open", &path)?)),
        }
    }

    fn list(&self, top: &Path) -> Result<BTreeSet<PathBuf>, WorkspaceError> {
        let base = self.git(
            top,
            &["merge-base", "--end-of-options", self.reference, "HEAD"],
        )?;
        let base = String::from_utf8_lossy(base.trim_ascii());
        let diff = [
            "diff",
            "--name-only",
            "--no-renames",
            "--no-relative",
            "--ignore-submodules=none",
            "-z",
            &base,
        ];
        let lists = [
            self.git(top, &[&diff[..], &["--"]].concat())?,
            self.git(top, &[&diff[..], &["--cached", "--"]].concat())?,
            self.git(top, &["ls-files", "--others", "--exclude-standard", "-z"])?,
        ];
        // A name that ends in a slash is another checkout, which is asked itself.
        let names = lists.iter().flat_map(|list| list.split(|&byte| byte == 0));
        let paths = names
            .filter(|name| !name.is_empty() && !name.ends_with(b"/"))
            .map(native_path);
        let is_content = |path: &Path| path.iter().all(|part| part != ".terraform");
        Ok(paths
            .filter(|path| is_content(path))
            .map(|path| top.join(path))
            .filter(|path| !(self.is_ignored)(path))
            .collect())
    }

    fn git(&self, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, WorkspaceError> {
        let mut command = local_command();
        command
            .arg("--no-optional-locks")
            .args(arguments)
            .current_dir(folder);
        let output = self.children.run(&mut command, None)?;
        match output.succeeded {
            true => Ok(output.stdout),
            false => Err(WorkspaceError::ChangesUnknown {
                arguments: arguments.join(" "),
                said: output.stderr,
            }),
        }
    }
}

impl Changes {
    fn new(paths: BTreeSet<PathBuf>, root_folders: &HashSet<PathBuf>) -> Self {
        let mut touched = HashMap::new();
        for path in &paths {
            // A nested root's own configuration is no concern of a root above it, unless that one calls it.
            let is_of_a_root = is_configuration(path)
                && path
                    .parent()
                    .is_some_and(|folder| root_folders.contains(folder));
            let height = if is_of_a_root { 2 } else { usize::MAX };
            for above in path.ancestors().take(height) {
                touched
                    .entry(above.to_owned())
                    .or_insert_with(|| path.clone());
            }
        }
        Self { paths, touched }
    }

    fn at(&self, reach: &Reach) -> Option<&PathBuf> {
        // A changed link or submodule changes everything below it.
        let change_above = |path: &Path| path.ancestors().find_map(|above| self.paths.get(above));
        match reach {
            Reach::Path(path) => self.touched.get(path).or_else(|| change_above(path)),
            Reach::NamesStarting(folder, start) => {
                let starts_so = |path: &&PathBuf| {
                    let name = path
                        .strip_prefix(folder)
                        .ok()
                        .and_then(|rest| rest.iter().next());
                    name.is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
                };
                change_above(folder).or_else(|| self.paths.iter().find(starts_so))
            }
        }
    }
}

fn is_configuration(path: &Path) -> bool {
    let name = file_name::to_text(path.file_name().unwrap_or_default());
    name == lock_file::NAME
        || Flavor::ALL
            .iter()
            .any(|flavor| file_names::is_configuration(&name, flavor.dialect()))
}
