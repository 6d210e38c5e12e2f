//! Writing, copying and comparing trees of files.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Removes a file or a folder, if there is one.
pub fn remove(path: &Path) {
    if let Ok(found) = path.symlink_metadata() {
        if found.is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        }
        .unwrap();
    }
}

/// Runs a helper program that must succeed, and gives what it printed.
#[track_caller]
pub fn execute(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Replaces `to` by what `cp -a` makes of `from`: the same times, in new inodes.
pub fn copy(from: &Path, to: &Path) {
    remove(to);
    execute(Command::new("cp").arg("-a").args([from, to]));
}

/// Copied by another process: a file that this one has open while a thread forks cannot be executed.
pub fn write_script(path: &Path, body: &str) {
    let draft = path.with_extension("draft");
    write(&draft, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
    copy(&draft, path);
    remove(&draft);
}

/// The regular files below `folder`, sorted.
pub fn below(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path())
        .collect()
}

pub fn containing(folder: &Path, text: &str) -> Vec<PathBuf> {
    let holds = |path: &PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text);
    below(folder).into_iter().filter(holds).collect()
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Every file, link and folder below one folder, but for stamps and records of placed modules, which hold times and inodes.
#[derive(Debug, PartialEq)]
pub struct Tree(BTreeMap<PathBuf, String>);

impl Tree {
    pub fn of(folder: &Path) -> Self {
        let describe = |entry: walkdir::DirEntry| {
            let description = if entry.path_is_symlink() {
                format!("link to {}", fs::read_link(entry.path()).unwrap().display())
            } else if entry.file_type().is_dir() {
                "folder".to_owned()
            } else {
                let is_program = entry.metadata().unwrap().permissions().mode() & 0o100 != 0;
                let bytes = fs::read(entry.path()).unwrap();
                let content = if bytes.len() > 1000 {
                    sha256(&bytes)
                } else {
                    bytes.escape_ascii().to_string()
                };
                format!("{} {content}", if is_program { "program" } else { "file" })
            };
            (
                entry.path().strip_prefix(folder).unwrap().to_owned(),
                description,
            )
        };
        let entries = WalkDir::new(folder)
            .min_depth(1)
            .into_iter()
            .map(Result::unwrap);
        Self(
            entries
                .filter(|entry| {
                    !["tfinit.stamp", "tfinit.modules"]
                        .map(OsStr::new)
                        .contains(&entry.file_name())
                })
                .map(describe)
                .collect(),
        )
    }

    /// One line for each path that differs.
    pub fn differences(&self, expected: &Self) -> String {
        let paths: BTreeSet<_> = self.0.keys().chain(expected.0.keys()).collect();
        let line = |path: &PathBuf| {
            let (found, wanted) = (self.0.get(path), expected.0.get(path));
            (found != wanted)
                .then(|| format!("{}: {found:?}, expected {wanted:?}\n", path.display()))
        };
        paths.into_iter().filter_map(line).collect()
    }

    #[track_caller]
    pub fn assert_is(&self, expected: &Self) {
        assert!(
            self == expected,
            "the trees differ:\n{}",
            self.differences(expected)
        );
    }
}
