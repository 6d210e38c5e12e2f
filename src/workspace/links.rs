//! Symbolic links on the way to a path, and below a folder. Turning any of them changes what is read.

use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::model::limits;

pub(super) struct FollowedPath {
    /// Where each link itself lies.
    pub links: Vec<PathBuf>,
    /// It need not exist: it may just have been deleted.
    pub end: PathBuf,
}

/// Follows an absolute path as the system would.
pub(super) fn follow(path: &Path) -> FollowedPath {
    follow_from(Path::new(""), path)
}

/// `start` must have no links in it.
pub(super) fn follow_from(start: &Path, path: &Path) -> FollowedPath {
    let mut way = FollowedPath {
        links: Vec::new(),
        end: start.to_owned(),
    };
    way.extend(path);
    way
}

impl FollowedPath {
    fn extend(&mut self, path: &Path) {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(self.end.pop()),
                Component::Prefix(_) | Component::RootDir => self.end.push(component),
                Component::Normal(name) => self.enter(name.as_ref()),
            }
        }
    }

    fn enter(&mut self, name: &Path) {
        let next = self.end.join(name);
        match next.read_link() {
            Ok(target) if (self.links.len() as u64) < limits::LINKS.most => {
                self.links.push(next);
                self.extend(&target);
            }
            _ => self.end = next,
        }
    }
}

pub(super) fn below(folder: &Path) -> Vec<PathBuf> {
    let is_content =
        |entry: &DirEntry| entry.file_name() != ".terraform" && entry.file_name() != ".git";
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(is_content)
        .flatten();
    entries
        .filter(DirEntry::path_is_symlink)
        .map(DirEntry::into_path)
        .collect()
}

/// The entries of `folder` whose names start so.
pub(super) fn named_like(folder: &Path, start: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let matching = entries.filter(|entry| {
        entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(start.as_bytes())
    });
    let is_content = |path: &PathBuf| !path.ends_with(".terraform") && !path.ends_with(".git");
    matching
        .map(|entry| entry.path())
        .filter(is_content)
        .collect()
}
