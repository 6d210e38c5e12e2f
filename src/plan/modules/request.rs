//! What a command wants of the module stage.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::digest::Digest;

#[derive(Clone)]
pub struct ModuleRequest {
    pub policy: ModulePolicy,
    pub integrity: Integrity,
    /// What the root's local sources start from. Only `-from-module` makes it anything but `.`.
    pub base: String,
    /// Without any call the engines neither write nor remove the manifest, except after `-from-module`.
    pub always_writes_manifest: bool,
    /// Whether a root with remote calls gets a module lock even if the project file does not ask for one.
    pub creates_lock: bool,
    /// The tree is planned as for a fresh checkout. Such a plan must not be applied.
    pub ignores_installed: bool,
}

impl ModuleRequest {
    pub fn new(policy: ModulePolicy) -> Self {
        Self {
            policy,
            integrity: Integrity::Trusted,
            base: ".".to_owned(),
            always_writes_manifest: false,
            creates_lock: false,
            ignores_installed: false,
        }
    }

    /// For a command about providers. In one root it needs the modules installed, as the engines do. Across a
    /// repository it reads those that are not from the store.
    pub fn for_their_providers(is_recursive: bool) -> Self {
        Self::new(if is_recursive {
            ModulePolicy::Install
        } else {
            ModulePolicy::UseInstalled
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ModulePolicy {
    /// Calls keep what is installed, and the rest get a package.
    Install,
    /// Every call must be installed already.
    UseInstalled,
    /// Only local calls are followed. What is installed is ignored, no request is made, and nothing is checked.
    RepositoryOnly,
}

/// Modules are copied without a sync, so a power cut may have left files in them empty.
#[derive(Clone, Default)]
pub enum Integrity {
    #[default]
    Trusted,
    /// The machine has restarted since these keys were given their packages.
    Restarted(BTreeMap<String, PlacedPackage>),
    /// The stamp, which is written last, did not survive.
    Unknown,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct PlacedPackage {
    /// The first format of stamps does not have it.
    pub id: Option<Digest>,
    /// How many of its files are empty by right.
    pub empty_files: usize,
}
