//! A generated repository of many roots that share providers and modules, as a company's would.

mod blocks;
mod options;
mod packages;
mod tree;

use std::fs;
use std::io;
use std::path::Path;

pub use self::options::MonorepoOptions;
use super::files::{self, AtPath};
use super::registry::Registry;

/// The repository's files. Equal options give equal files, but for the port in git addresses.
pub struct Monorepo {
    roots: Vec<String>,
    files: Vec<(String, String)>,
}

impl Monorepo {
    /// Publishes every provider and module that the repository needs.
    pub fn publish(registry: &Registry, options: &MonorepoOptions) -> io::Result<Monorepo> {
        let platform = packages::publish(registry, options)?;
        let library = options
            .has_library
            .then(|| packages::publish_library(registry, options));
        let library = library.transpose()?;
        let mut files = tree::shared_files();
        let mut roots = Vec::new();
        for root in (0..options.roots).map(tree::Root::numbered) {
            files.extend(root.files(&platform, library.as_deref()));
            roots.push(root.path());
        }
        roots.sort();
        Ok(Monorepo { roots, files })
    }

    /// Writes a fresh checkout, without lock files, into `dir`.
    pub fn write(&self, dir: &Path) -> io::Result<()> {
        self.files
            .iter()
            .try_for_each(|(path, content)| files::write(&dir.join(path), content))
    }

    /// Sorted paths relative to the checkout, with forward slashes.
    pub fn roots(&self) -> &[String] {
        &self.roots
    }

    /// Points the tag that every root uses at a commit without modules. Returns the tag.
    pub fn move_tag(registry: &Registry) -> io::Result<&'static str> {
        let files = [("README.md", "This is not what was reviewed.\n")];
        registry.commit("platform", &files, &[packages::PLATFORM_TAG])?;
        Ok(packages::PLATFORM_TAG)
    }

    /// Moves one module call in the checkout at `dir` to a version that no other root uses, or back
    /// again if it is there already. Returns the root that changed.
    pub fn edit(&self, dir: &Path) -> io::Result<String> {
        let root = tree::Root::numbered(0).path();
        let path = dir.join(&root).join("main.tf");
        let text = fs::read_to_string(&path).at(&path)?;
        let [usual, _, newest] =
            packages::NETWORK_VERSIONS.map(|version| format!("version = \"{version}\""));
        let (from, to) = if text.contains(&usual) {
            (usual, newest)
        } else {
            (newest, usual)
        };
        if !text.contains(&from) {
            return Err(io::Error::other("the call of the network module is gone")).at(&path);
        }
        files::write(&path, text.replacen(&from, &to, 1))?;
        Ok(root)
    }
}
