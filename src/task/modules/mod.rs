//! Modules: choosing versions, getting packages into the store, and installing a root's tree.

mod download;
pub mod from_module;
mod git;
mod install;
mod pinned;
mod registry;
mod select;
mod subdir;
mod tests_of_root;
pub mod walk;
pub mod write_manifest;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::store::package::Package;

/// A package's content.
#[derive(Clone)]
pub enum Fetched {
    Stored(Arc<Package>),
    /// A folder of the user's, which is linked so that later edits show.
    Linked(PathBuf),
}

impl Fetched {
    pub fn folder(&self) -> &Path {
        match self {
            Self::Stored(package) => &package.files,
            Self::Linked(folder) => folder,
        }
    }

    pub fn stored(&self) -> Option<Arc<Package>> {
        match self {
            Self::Stored(package) => Some(package.clone()),
            Self::Linked(_) => None,
        }
    }
}
