//! Copies a repository so that nothing done in the copy can reach the original.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::progress::progress;
use crate::os::{self, RealPath};
use crate::sample::files::AtPath;
use crate::workspace::location::checkout_of;

const LEFT_OUT: [&str; 3] = [".git", ".terraform", ".terragrunt-cache"];

/// The top of the git work tree that holds `dir`, since local modules may lie anywhere in it.
/// Outside git, `dir` itself.
pub fn top_of(dir: &Path) -> &Path {
    checkout_of(dir).unwrap_or(dir)
}

/// Copies the user's tree at `top`, less the git-ignored folders other than `wanted`.
/// Both paths must be canonical.
pub fn take(top: &Path, wanted: &Path, to: &Path) -> io::Result<()> {
    let mut folders: HashSet<PathBuf> = wanted.ancestors().map(Path::to_owned).collect();
    let mut walk = WalkBuilder::new(top);
    walk.add(wanted)
        .hidden(false)
        .ignore(false)
        .filter_entry(|entry| {
            entry.file_type().is_some_and(|kind| kind.is_dir()) && !is_left_out(entry.file_name())
        });
    // A folder that cannot be read fails the copy below, with its name.
    folders.extend(walk.build().flatten().map(ignore::DirEntry::into_path));
    Copier::new(top, to, Some(folders))?.copy_folder(top, to, 0)
}

/// Copies a tree that is already a snapshot, or was generated.
pub fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    let from = from.real_path().at(from)?;
    Copier::new(&from, to, None)?.copy_folder(&from, to, 0)
}

fn is_left_out(name: &OsStr) -> bool {
    LEFT_OUT.iter().any(|left_out| name == *left_out)
}

struct Copier<'a> {
    top: &'a Path,
    /// This lies below `top` if the temporary folder does, and must not be copied into itself.
    destination: PathBuf,
    /// The folders below `top` to copy, or `None` for all.
    folders: Option<HashSet<PathBuf>>,
    /// The folders being copied right now. A link that leads back to one would never end.
    open: Vec<PathBuf>,
}

impl<'a> Copier<'a> {
    fn new(top: &'a Path, to: &Path, folders: Option<HashSet<PathBuf>>) -> io::Result<Self> {
        fs::create_dir_all(to).at(to)?;
        if top.join(".git").exists() {
            // Even empty, it makes the `.gitignore` files count as they do in the original.
            let marker = to.join(".git");
            fs::create_dir_all(&marker).at(&marker)?;
        }
        Ok(Copier {
            top,
            destination: to.real_path().at(to)?,
            folders,
            open: Vec::new(),
        })
    }

    /// `depth` is how far `to` lies below the top of the copy.
    fn copy_folder(&mut self, from: &Path, to: &Path, depth: usize) -> io::Result<()> {
        fs::create_dir_all(to).at(to)?;
        self.open.push(from.to_owned());
        for entry in fs::read_dir(from).at(from)? {
            let entry = entry.at(from)?;
            let source = entry.path();
            let copy = to.join(entry.file_name());
            let kind = entry.file_type().at(&source)?;
            if is_left_out(&entry.file_name()) {
                continue;
            } else if kind.is_symlink() {
                self.copy_link(&source, &copy, depth)?;
            } else if kind.is_file() {
                copy_file(&source, &copy)?;
            } else if kind.is_dir() && self.wants(&source) {
                self.copy_folder(&source, &copy, depth + 1)?;
            }
        }
        self.open.pop();
        Ok(())
    }

    fn wants(&self, folder: &Path) -> bool {
        let is_listed = self
            .folders
            .as_ref()
            .is_none_or(|folders| folders.contains(folder));
        folder != self.destination && (is_listed || !folder.starts_with(self.top))
    }

    fn would_recurse_into(&self, target: &Path) -> bool {
        let mut busy = self.open.iter().chain([&self.destination]);
        busy.any(|folder| folder.starts_with(target))
    }

    /// A link within the tree stays a link, but to the copy. Any other is replaced by its target.
    fn copy_link(&mut self, link: &Path, copy: &Path, depth: usize) -> io::Result<()> {
        let leave_out = |reason| {
            progress(format_args!(
                "warning: left out the link {}, which {reason}",
                link.display()
            ));
            Ok(())
        };
        let Ok(target) = link.real_path() else {
            return leave_out("leads nowhere");
        };
        let is_copied = |folder: &Path| folder == self.top || self.wants(folder);
        let folder = if target.is_dir() {
            Some(target.as_path())
        } else {
            target.parent()
        };
        if let Ok(inner) = target.strip_prefix(self.top)
            && folder.is_some_and(is_copied)
        {
            let up: PathBuf = if depth == 0 {
                ".".into()
            } else {
                std::iter::repeat_n("..", depth).collect()
            };
            os::symlink(&up.join(inner), copy, || target.is_dir()).at(copy)
        } else if target.is_file() {
            copy_file(&target, copy)
        } else if !target.is_dir() {
            leave_out("is to neither a file nor a folder")
        } else if self.would_recurse_into(&target) {
            leave_out("leads to a folder above itself")
        } else {
            // The target may be an ignored folder, and is wanted whole.
            let folders = self.folders.take();
            let copied = self.copy_folder(&target, copy, depth + 1);
            self.folders = folders;
            copied
        }
    }
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to).map(drop).at(from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::files::write;

    fn tree(paths: &[&str]) -> (tempfile::TempDir, PathBuf) {
        let scratch = tempfile::tempdir().unwrap();
        let base = scratch.path().real_path().unwrap();
        paths
            .iter()
            .for_each(|path| write(&base.join(path), "original").unwrap());
        (scratch, base)
    }

    #[test]
    fn takes_the_whole_work_tree_without_installed_or_ignored_folders() {
        let kept = [
            "modules/net/main.tf",
            "envs/a/main.tf",
            "envs/a/.terraform.lock.hcl",
        ];
        let dropped = [".git/HEAD", "envs/a/.terraform/x", "build/x"];
        let (_scratch, top) = tree(&[kept, dropped].concat());
        write(&top.join(".gitignore"), "build/\n*.hcl\n").unwrap();
        let dir = top.join("envs");
        let copy = top.join("copy");
        fs::create_dir(&copy).unwrap();

        take(top_of(&dir), &dir, &copy).unwrap();

        assert_eq!(kept.map(|path| copy.join(path).exists()), [true; 3]);
        assert_eq!(dropped.map(|path| copy.join(path).exists()), [false; 3]);
        assert!(!copy.join("copy").exists());
    }

    #[cfg(unix)]
    #[test]
    fn no_link_leads_out_of_the_copy() {
        let (_scratch, base) = tree(&["repo/shared/file", "repo/root/main.tf", "outside/file"]);
        let top = base.join("repo");
        let snapshot = base.join("snapshot");
        let copy = base.join("copy");
        for (link, target) in [
            ("repo/root/relative", PathBuf::from("../shared")),
            ("repo/root/absolute", top.join("shared")),
            ("repo/root/outer", PathBuf::from("../../outside")),
            ("repo/root/dangling", base.join("outside/missing")),
            ("repo/root/above", base.clone()),
            ("outside/loop", PathBuf::from(".")),
        ] {
            os::symlink(&target, &base.join(link), || true).unwrap();
        }

        take(&top, &top, &snapshot).unwrap();
        duplicate(&snapshot, &copy).unwrap();

        for path in ["relative/file", "absolute/file", "outer/file", "dangling"] {
            fs::write(copy.join("root").join(path), "changed").unwrap();
        }
        let read = |path| fs::read_to_string(base.join(path)).unwrap();
        assert_eq!(
            ["repo/shared/file", "outside/file", "snapshot/shared/file"].map(read),
            ["original"; 3]
        );
        assert_eq!(read("copy/shared/file"), "changed");
        assert!(!base.join("outside/missing").exists() && !copy.join("root/above").exists());
    }
}
