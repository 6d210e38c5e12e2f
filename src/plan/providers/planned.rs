//! The provider stage's share of a root plan.

use std::path::PathBuf;
use std::sync::Arc;

use crate::format::lock_file::LockEntry;
use crate::model::provider_version::ProviderVersion;
use crate::source::provider_registry::Target;
use crate::source::signature::Signer;
use crate::store::observation::Observation;
use crate::store::package::Package;

pub struct PlannedProvider {
    pub target: Target,
    /// Relative to the root.
    pub dir: String,
    pub entry: LockEntry,
    /// What the lock file selected before.
    pub earlier_version: Option<ProviderVersion>,
    /// `None` if the installed folder is right as it is.
    pub package: Option<ProviderPackage>,
    /// The entry will serve this platform only.
    pub is_incomplete: bool,
}

pub struct ProviderPackage {
    pub content: ProviderContent,
    pub signer: Signer,
    /// What the folder will hold, relative to it.
    pub observations: Vec<Observation>,
}

#[derive(Clone)]
pub enum ProviderContent {
    Stored(Arc<Package>),
    /// An unpacked mirror's folder, which is linked as the engines do.
    Linked(PathBuf),
}
