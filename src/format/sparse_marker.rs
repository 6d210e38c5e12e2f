//! The file that marks a module's folder as a sparse copy.
//!
//! It lies in the copy itself, so it is there exactly as long as the copy is, whoever replaces or moves that.
//! A copy whose top folder is listed is whole and has none, so no module can see it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::manifest::ModuleRecord;
use super::record::{self, Format};
use crate::model::digest::Digest;
use crate::model::slash_path;

pub const NAME: &str = ".tfinit-sparse";

#[derive(Clone, Serialize, Deserialize)]
pub struct SparseMarker {
    /// The call's source, masked, and its version. A package may hold another call's marker as one of its files.
    call: (String, Option<String>),
    pub package: Digest,
    /// Set if git has delivered the package.
    pub commit: Option<String>,
    /// All that the copy has been given.
    pub needs: FileNeeds,
}

/// What the engine can reach in a package. Paths start from its top, which is the empty path.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileNeeds {
    /// Folders whose configuration files are read.
    pub modules: BTreeSet<String>,
    /// Files, and folders with all below them. They may hold `..`.
    pub paths: BTreeSet<String>,
}

impl SparseMarker {
    pub fn new(
        record: &ModuleRecord,
        package: Digest,
        commit: Option<String>,
        needs: FileNeeds,
    ) -> Self {
        Self {
            call: call_of(record),
            package,
            commit,
            needs,
        }
    }

    pub fn is_of(&self, record: &ModuleRecord) -> bool {
        self.call == call_of(record)
    }

    pub fn encode(&self) -> Vec<u8> {
        record::encode(Format::SPARSE_MARKER, self)
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        record::decode(Format::SPARSE_MARKER, bytes)
    }
}

fn call_of(record: &ModuleRecord) -> (String, Option<String>) {
    let version = record.version.as_ref().map(ToString::to_string);
    (record.source.to_string(), version)
}

impl FileNeeds {
    pub fn everything() -> Self {
        Self {
            modules: BTreeSet::new(),
            paths: BTreeSet::from([String::new()]),
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.modules.extend(other.modules.iter().cloned());
        self.paths.extend(other.paths.iter().cloned());
    }

    pub fn has_module(&self, folder: &str) -> bool {
        self.modules.contains(folder) || self.has_folder_above(folder)
    }

    pub fn includes(&self, other: &Self) -> bool {
        let has_path = |path: &String| {
            self.paths.contains(path) || (!path.contains("..") && self.has_folder_above(path))
        };
        other.modules.iter().all(|folder| self.has_module(folder))
            && other.paths.iter().all(has_path)
    }

    fn has_folder_above(&self, path: &str) -> bool {
        slash_path::with_parents(path).any(|part| self.paths.contains(part))
    }
}
