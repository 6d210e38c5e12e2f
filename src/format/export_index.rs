//! What an archive of `cache export` says of its packages. Addresses in it are masked.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::model::content_id::ContentId;
use crate::model::digest::Digest;
use crate::model::package_hash::PackageHash;

#[derive(Default, Serialize, Deserialize)]
pub struct ExportIndex {
    pub modules: BTreeSet<ExportedModule>,
    pub providers: BTreeSet<ExportedProvider>,
    /// In the archive's order.
    pub parts: Vec<Part>,
}

/// One package in the archive, as a gzipped tar.
#[derive(Clone, Copy, Hash, Serialize, Deserialize)]
pub struct Part {
    pub package: Digest,
    pub kind: PartKind,
    /// It is 0 for a package without entries.
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum PartKind {
    Module,
    Provider,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ExportedModule {
    /// Without the call's subdirectory.
    pub address: String,
    /// The call's constraints, if no module lock chose the package.
    pub chosen_for: Option<String>,
    pub version: Option<String>,
    pub content: ContentId,
    /// As in the module lock.
    pub locked_subdir: String,
    /// Where a registry says that the module lies in `package`.
    pub subdir: String,
    pub package: Digest,
    /// The fingerprint of the settings that shaped a checkout.
    pub git_settings: Option<Digest>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ExportedProvider {
    pub address: String,
    /// The root's constraints, if no lock file chose the version.
    pub chosen_for: Option<String>,
    pub version: String,
    pub platform: String,
    pub package: Digest,
    /// The hashes of the zip that the package came from.
    pub zip_hashes: Vec<PackageHash>,
    /// What a lock entry gains besides the package's own `h1:`.
    pub vouched: BTreeSet<PackageHash>,
}
