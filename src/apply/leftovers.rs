//! Finds what `clean` may remove from a root's data folder. It only reads, and follows no link.

use std::fs::FileType;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::{FileError, IoContext};
use crate::model::host::Host;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderVersion;
use crate::model::{file_name, slash_path};
use crate::os::RealPath;
use crate::plan::settings::DataDir;
use crate::plan::{InUse, Root};
use crate::store::{self, disk};

pub enum CleanScope {
    Unused(InUse),
    /// All that init has installed.
    Everything,
}

#[derive(Clone)]
pub struct Leftover {
    /// From the root.
    pub path: String,
    pub content: Content,
}

#[derive(Clone, PartialEq)]
pub enum Content {
    /// With its key.
    Module(String),
    Provider(ProviderAddress, ProviderVersion),
    /// A stamp, a manifest, or whatever else lies where init installs.
    Other,
}

/// Why a root is not cleaned although nothing is wrong with its configuration.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0} is a link, and what it leads to may not be this root's alone.")]
    LinkedDataFolder(String),
    #[error("TF_DATA_DIR names a folder that holds the root, so its `modules` may be your own.")]
    DataFolderHoldsRoot,
    #[error("It has no configuration that tells what it uses.")]
    NoConfiguration,
    #[error("{0} has a link into its data folder, and may use what it does not.")]
    Lent(String),
}

impl Diagnose for Refusal {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::warning("Nothing was removed", self).hint(match self {
            Self::LinkedDataFolder(_) => "to clean it all the same, name its target in TF_DATA_DIR",
            Self::DataFolderHoldsRoot => "give the data a folder of its own",
            Self::NoConfiguration | Self::Lent(_) => {
                "`tfinit clean -all` removes all that init installed"
            }
        })
    }
}

pub struct DataFolder<'a> {
    pub root: &'a Root,
    pub names: &'a DataDir,
}

impl DataFolder<'_> {
    pub fn is_absent(&self) -> bool {
        !self.exists(self.names.path())
    }

    /// Whether anything is installed that a plan could find unused.
    pub fn has_packages(&self) -> bool {
        self.exists(&self.names.modules()) || self.exists(&self.names.providers())
    }

    fn exists(&self, path: &str) -> bool {
        self.root.on_disk(path).symlink_metadata().is_ok()
    }

    pub fn require_own(&self) -> Result<(), Refusal> {
        let folder = self.root.on_disk(self.names.path());
        if folder.is_symlink() {
            return Err(Refusal::LinkedDataFolder(self.names.path().to_owned()));
        }
        match folder.real_path() {
            Ok(real) if self.root.path.starts_with(&real) => Err(Refusal::DataFolderHoldsRoot),
            _ => Ok(()),
        }
    }

    /// In the order of removal: what vouches for a folder goes before that folder.
    pub(super) fn leftovers(&self, scope: &CleanScope) -> Result<Vec<Leftover>, FileError> {
        let mut found = Vec::new();
        if matches!(scope, CleanScope::Everything) {
            found.extend(self.records().map(Leftover::other));
        }
        found.extend(self.modules(scope)?);
        self.add_providers(&self.names.providers(), &[], scope, &mut found)?;
        Ok(found)
    }

    /// A link in place of the modules' or the providers' folder goes too, and its target stays.
    fn records(&self) -> impl Iterator<Item = String> {
        let names = self.names;
        let is_link = |path: &String| self.root.on_disk(path).is_symlink();
        let manifest = Some(names.manifest()).filter(|_| !is_link(&names.modules()));
        let links = [names.modules(), names.providers()];
        let links: Vec<_> = links.into_iter().filter(is_link).collect();
        let files = [names.stamp(), names.placed_modules()]
            .into_iter()
            .chain(manifest);
        files.filter(|path| self.exists(path)).chain(links)
    }

    fn modules(&self, scope: &CleanScope) -> Result<Vec<Leftover>, FileError> {
        let leftover = |(name, kind): (String, FileType)| {
            let path = self.names.module(&name);
            let content = match scope {
                CleanScope::Everything if kind.is_file() => Content::Other,
                CleanScope::Unused(in_use) if kind.is_file() || in_use.has_module(&name) => {
                    return None;
                }
                _ => Content::Module(name),
            };
            (path != self.names.manifest()).then_some(Leftover { path, content })
        };
        let folder = self.names.modules();
        let entries = self.entries(&folder)?.into_iter().filter_map(leftover);
        Ok(entries.chain(self.empty_folder(&folder, scope)).collect())
    }

    /// Any other folder goes with the last thing in it.
    fn empty_folder(&self, folder: &str, scope: &CleanScope) -> Option<Leftover> {
        let path = self.root.on_disk(folder);
        let is_empty = || {
            path.read_dir()
                .is_ok_and(|mut entries| entries.next().is_none())
        };
        (matches!(scope, CleanScope::Everything) && !path.is_symlink() && is_empty())
            .then(|| Leftover::other(folder.to_owned()))
    }

    /// `parts` are the names on the way to `folder`: host, namespace and type.
    fn add_providers(
        &self,
        folder: &str,
        parts: &[&str],
        scope: &CleanScope,
        found: &mut Vec<Leftover>,
    ) -> Result<(), FileError> {
        found.extend(self.empty_folder(folder, scope));
        for (name, kind) in self.entries(folder)? {
            let path = slash_path::join(folder, &name);
            let parts = [parts, &[&name]].concat();
            if parts.len() < 4 && kind.is_dir() {
                self.add_providers(&path, &parts, scope, found)?;
                continue;
            }
            let content = match (provider_version(&parts), scope) {
                (Some((address, version)), CleanScope::Unused(in_use))
                    if in_use.has_provider(&address, &version) =>
                {
                    continue;
                }
                (Some((address, version)), _) => Content::Provider(address, version),
                (None, CleanScope::Everything) => Content::Other,
                (None, CleanScope::Unused(_)) => continue,
            };
            found.push(Leftover { path, content });
        }
        Ok(())
    }

    /// Sorted. A link has none. Copies that a run is staging are not listed, as they are made outside the root's lock.
    fn entries(&self, folder: &str) -> Result<Vec<(String, FileType)>, FileError> {
        let path = self.root.on_disk(folder);
        let listing = match path.read_dir() {
            _ if path.is_symlink() => return Ok(Vec::new()),
            Err(error) if disk::is_absent(&error) => return Ok(Vec::new()),
            listing => listing.context("read", &path)?,
        };
        let mut entries = Vec::new();
        for entry in listing {
            let entry = entry.context("read", &path)?;
            let name = file_name::to_text(&entry.file_name());
            if !name.starts_with(store::STAGING_PREFIX) {
                entries.push((name, entry.file_type().context("read", &path)?));
            }
        }
        entries.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(entries)
    }
}

impl Leftover {
    fn other(path: String) -> Self {
        Self {
            path,
            content: Content::Other,
        }
    }
}

fn provider_version(parts: &[&str]) -> Option<(ProviderAddress, ProviderVersion)> {
    let [host, namespace, name, version] = parts else {
        return None;
    };
    let host = Host::parse_any_form(host).ok()?;
    let address = ProviderAddress::parse(&format!("{namespace}/{name}"), &host).ok()?;
    Some((address, ProviderVersion::parse(version)?))
}
