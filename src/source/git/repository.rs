//! A throwaway repository, and the commands that act on it.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::command::local_command;
use super::config::{Entry, Section};
use super::error::GitError;
use super::remote::Remote;
use crate::model::file_error::FileError;
use crate::source::child::Children;
use crate::store::{Cache, Scratch, disk};

/// Turns off all that serves only a repository that is kept, and threads, as many gits run at once.
const SETTINGS: &str = "\
[core]
logAllRefUpdates = false
fsmonitor = false
fsync = none
longpaths = true
[gc]
auto = 0
[maintenance]
auto = false
[pack]
writeReverseIndex = false
threads = 1
[submodule]
recurse = false
[fetch]
unpackLimit = 1
writeCommitGraph = false
recurseSubmodules = false
";
const SHA256_FORMAT: &str = "\
[core]
repositoryFormatVersion = 1
[extensions]
objectFormat = sha256
";
/// These files lie in the private folder.
const USER_CONFIG: &str = "user-config";
const SSH_KEY: &str = "key";

/// How a repository names its objects.
#[derive(Clone, Copy)]
pub(super) enum HashKind {
    Sha1,
    Sha256,
}

pub(super) struct Repository {
    pub remote: Remote,
    pub hash_kind: HashKind,
    folder: Scratch,
    work_tree: Option<PathBuf>,
    /// Holds whatever may be secret, so that it does not reach the cache.
    private: Option<TempDir>,
}

impl Repository {
    /// Written by hand, which saves a `git init` and keeps the address off every command line.
    pub fn create(
        children: &Children,
        cache: &Cache,
        remote: &Remote,
        hash_kind: HashKind,
    ) -> Result<Self, GitError> {
        // git writes the address into the repository, and a submodule's may be derived from it.
        let has_secret = remote.url.has_secret() || remote.destination.has_secret();
        let has_own_config = remote.settings.has_own_config();
        let private = (has_secret || has_own_config || remote.ssh_key.is_some())
            .then(|| children.private_folder())
            .transpose()?;
        let folder = match &private {
            Some(private) if has_secret => Scratch::at(private.path().join("git")),
            _ => cache.scratch()?,
        };
        write_skeleton(folder.path(), remote, hash_kind)?;
        if let Some(private) = &private {
            if let Some(key) = &remote.ssh_key {
                disk::write(&private.path().join(SSH_KEY), key, 0o600)?;
            }
            if has_own_config {
                write_user_config(private.path(), remote.settings.sections())?;
            }
        }
        Ok(Self {
            remote: remote.clone(),
            hash_kind,
            folder,
            work_tree: None,
            private,
        })
    }

    /// Borrows the objects of `lender`, so that each checkout has its own index and submodules.
    pub fn prepare_checkout(
        &mut self,
        lender: &Self,
        commit: &str,
        work_tree: &Path,
    ) -> Result<(), FileError> {
        let info = self.folder.path().join("objects/info");
        let objects = lender.folder.path().join("objects");
        disk::create_folder(&info)?;
        let objects = objects.as_os_str().as_encoded_bytes();
        disk::write(&info.join("alternates"), objects, 0o666)?;
        // As in a clone, a filter can read its settings from HEAD before any file is written.
        let head = self.folder.path().join("HEAD");
        disk::remove(&head)?;
        disk::write(&head, format!("{commit}\n").as_bytes(), 0o666)?;
        self.work_tree = Some(work_tree.to_owned());
        Ok(())
    }

    /// Whether it holds the commits that were asked for, and none of their history.
    pub fn is_shallow(&self) -> bool {
        self.folder.path().join("shallow").exists()
    }

    pub fn has_work_tree(&self) -> bool {
        self.work_tree.is_some()
    }

    /// A command that was stopped leaves these files, and git would refuse the next.
    pub fn remove_stale_locks(&self) {
        for name in ["shallow.lock", "index.lock"] {
            let _ = disk::remove(&self.folder.path().join(name));
        }
    }

    /// The file that holds the source's `sshkey`.
    pub fn ssh_key_file(&self) -> Option<PathBuf> {
        self.remote.ssh_key.as_ref()?;
        Some(self.private.as_ref()?.path().join(SSH_KEY))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let settings = &self.remote.settings;
        let mut command = local_command();
        command.env("GIT_DIR", self.folder.path());
        // Like the engine's, a fetch runs in the root, and all that follows runs in the checkout.
        if let Some(work_tree) = &self.work_tree {
            command
                .current_dir(work_tree)
                .env("GIT_WORK_TREE", work_tree);
        } else {
            command
                .arg("--bare")
                .current_dir(settings.root().unwrap_or(Path::new(".")));
        }
        // Only a setting on the command line outranks the user's variables, and reaches submodules.
        command
            .args(["-c", "core.hooksPath=/dev/null"])
            .args(arguments);
        if let Some(private) = self.private.as_ref().filter(|_| settings.has_own_config()) {
            command
                .env("GIT_CONFIG_GLOBAL", private.path().join(USER_CONFIG))
                .env("GIT_CONFIG_SYSTEM", "/dev/null")
                .env_remove("GIT_CONFIG_PARAMETERS")
                .env_remove("GIT_CONFIG_COUNT");
        }
        command
    }
}

fn write_skeleton(folder: &Path, remote: &Remote, hash_kind: HashKind) -> Result<(), FileError> {
    disk::create_folder(folder)?;
    disk::create_folder(&folder.join("objects"))?;
    disk::create_folder(&folder.join("refs"))?;
    let origin = Entry {
        key: "remote.origin.url".to_owned(),
        value: Some(remote.url.expose().to_owned()),
    };
    let format = match hash_kind {
        HashKind::Sha1 => "",
        HashKind::Sha256 => SHA256_FORMAT,
    };
    let config = format!("{SETTINGS}{format}{}", origin.render());
    disk::write(&folder.join("config"), config.as_bytes(), 0o600)?;
    disk::write(&folder.join("HEAD"), b"ref: refs/heads/unborn\n", 0o666)
}

/// A condition on the address stays a condition, because git decides it anew for each submodule.
fn write_user_config(folder: &Path, sections: &[Section]) -> Result<(), FileError> {
    let mut config = String::new();
    for (number, section) in sections.iter().enumerate() {
        let entries: String = section.entries.iter().map(Entry::render).collect();
        let Some(pattern) = &section.url_pattern else {
            config += &entries;
            continue;
        };
        let name = format!("{USER_CONFIG}-{number}");
        disk::write(&folder.join(&name), entries.as_bytes(), 0o600)?;
        let include = Entry {
            key: format!("includeif.hasconfig:remote.*.url:{}.path", pattern.text()),
            value: Some(name),
        };
        config += &include.render();
    }
    disk::write(&folder.join(USER_CONFIG), config.as_bytes(), 0o600)
}
