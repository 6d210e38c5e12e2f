//! What a stamp has of one module folder.

use serde::{Deserialize, Serialize};

use crate::config::module::Module;
use crate::model::digest::Digest;
use crate::plan::reader::{ParsedFolder, Presence};
use crate::store::observation::Observation;

#[derive(Clone, Serialize, Deserialize)]
pub struct FolderStamp {
    pub dir: String,
    summary: Digest,
    other_names: Digest,
    pub facts: FolderFacts,
    /// Relative to the folder.
    pub observations: Vec<Observation>,
}

/// What it takes to tell roots from modules. With these in the stamps, an unchanged repository needs no parsing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FolderFacts {
    pub has_backend: bool,
    pub local_sources: Vec<String>,
}

impl FolderFacts {
    pub fn of(module: &Module) -> Self {
        Self {
            has_backend: module.backend.is_some(),
            local_sources: module.local_sources(),
        }
    }
}

impl FolderStamp {
    pub fn new(dir: &str, parsed: &ParsedFolder, presence: Presence) -> Self {
        let in_root = |observed: &Observation| match presence {
            Presence::Found => observed.clone(),
            Presence::Promised => Observation::new(&observed.path, observed.seen.by_content()),
        };
        Self {
            dir: dir.to_owned(),
            summary: parsed.summary.digest,
            other_names: parsed.digest_of_other_names(),
            facts: FolderFacts::of(&parsed.summary.module),
            observations: parsed.listing.observations.iter().map(in_root).collect(),
        }
    }

    /// Whether a plan would get the same from both, whatever their bytes.
    pub fn means_the_same(&self, other: &Self) -> bool {
        self.summary == other.summary && self.other_names == other.other_names
    }
}
