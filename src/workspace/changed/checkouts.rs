//! Asks git what has changed, in each checkout that a root reads from.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::reach::Reach;
use crate::config::file_names;
use crate::format::lock_file;
use crate::model::engine::Flavor;
use crate::model::file_error::IoContext;
use crate::model::file_name;
use crate::source::child::Children;
use crate::source::git::local_command;
use crate::store::package::native_path;
use crate::workspace::error::WorkspaceError;

pub(super) struct Checkouts<'a> {
    children: &'a Children,
    reference: &'a str,
    root_folders: HashSet<PathBuf>,
    current_folder: PathBuf,
    /// By the nearest folder with a `.git`.
    changes: HashMap<PathBuf, Changes>,
    /// Checkouts that git could not compare.
    failed: HashSet<PathBuf>,
}

#[derive(Default)]
struct Changes {
    /// Absolute. Renames count on both sides.
    paths: BTreeSet<PathBuf>,
    /// Those paths, and the folders for which they count.
    touched: HashSet<PathBuf>,
}

impl<'a> Checkouts<'a> {
    pub fn new(children: &'a Children, reference: &'a str, root_folders: HashSet<PathBuf>) -> Self {
        let current_folder = Path::new(".").canonicalize().unwrap_or_default();
        Self {
            children,
            reference,
            root_folders,
            current_folder,
            changes: HashMap::new(),
            failed: HashSet::new(),
        }
    }

    /// Whether anything has changed in a root's own checkout. It is an error if git cannot tell.
    pub fn has_changes_around(&mut self, root: &Path) -> Result<bool, WorkspaceError> {
        // Without a `.git`, variables may name the repository. If they do not, git says what is wrong.
        let changes = self.changes_in(checkout_of(root).unwrap_or(root))?;
        Ok(!changes.paths.is_empty())
    }

    pub fn touches(&mut self, reach: &Reach) -> bool {
        let (Reach::Path(path) | Reach::NamesStarting(path, _)) = reach;
        if let Some(checkout) = checkout_of(path) {
            // The folders above a checkout are searched for pin files, and a file that is not there needs no history.
            let is_unknown = self.failed.contains(checkout) || self.changes_in(checkout).is_err();
            if is_unknown {
                self.failed.insert(checkout.to_owned());
                return path.symlink_metadata().is_ok();
            }
        }
        self.changes.values().any(|changes| changes.touches(reach))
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
            false => Ok(Some(path.canonicalize().context("open", &path)?)),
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

fn checkout_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

impl Changes {
    fn new(paths: BTreeSet<PathBuf>, root_folders: &HashSet<PathBuf>) -> Self {
        let mut touched = HashSet::new();
        for path in &paths {
            // A nested root's own configuration is no concern of a root above it, unless that one calls it.
            let is_of_a_root = is_configuration(path)
                && path
                    .parent()
                    .is_some_and(|folder| root_folders.contains(folder));
            let height = if is_of_a_root { 2 } else { usize::MAX };
            touched.extend(path.ancestors().take(height).map(Path::to_owned));
        }
        Self { paths, touched }
    }

    fn touches(&self, reach: &Reach) -> bool {
        // A changed link or submodule changes everything below it.
        let is_below_change =
            |path: &Path| path.ancestors().any(|above| self.paths.contains(above));
        match reach {
            Reach::Path(path) => self.touched.contains(path) || is_below_change(path),
            Reach::NamesStarting(folder, start) => {
                let mut names = self
                    .paths
                    .iter()
                    .filter_map(|path| path.strip_prefix(folder).ok()?.iter().next());
                is_below_change(folder)
                    || names.any(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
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
