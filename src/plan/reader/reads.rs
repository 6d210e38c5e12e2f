//! All that a plan was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use super::folder::{FolderListing, ParsedFolder};
use crate::model::slash_path;
use crate::plan::settings::Variable;
use crate::store::observation::{Aspect, Base, Observation, Recheck, Seen};

#[derive(Default)]
pub struct Reads {
    /// One path may be seen in several ways, such as by all of its names and by those of its configuration.
    paths: BTreeMap<(String, Aspect), (Seen, Presence)>,
    /// Module folders, by their manifest `Dir`.
    pub folders: BTreeMap<String, FolderRead>,
    pub variables: BTreeSet<Variable>,
    /// What was read from each pipe that a flag names. It cannot be read again.
    pub streams: BTreeMap<String, Arc<[u8]>>,
    /// Something was used that no stamp can watch, such as a remote state.
    pub is_volatile: bool,
    /// One path was seen in two states.
    pub(super) is_inconsistent: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    /// It was there when the plan was made.
    Found,
    /// It was read from a package, and will be there once the plan has been applied.
    Promised,
}

pub struct FolderRead {
    pub listing: Arc<FolderListing>,
    /// `None` if it could not be read.
    pub parsed: Option<ParsedFolder>,
    pub presence: Presence,
}

impl Reads {
    /// The first sight of a path counts, so that a change during the run shows afterwards.
    pub(super) fn note(&mut self, path: &str, seen: Seen, presence: Presence) {
        let key = (path.to_owned(), seen.aspect());
        self.paths.entry(key).or_insert((seen, presence));
    }

    /// Whether everything is still as it was found. It is certain only under the root's lock.
    pub fn still_hold(&self, root: &Path) -> bool {
        let base = Base::open(root);
        let holds = |folder: &str, path: &str, seen: &Seen| {
            seen.recheck(&base, folder, path) != Recheck::Changed
        };
        let mut paths = self
            .paths
            .iter()
            .filter(|(_, (_, presence))| *presence == Presence::Found);
        let mut folders = self
            .folders
            .iter()
            .filter(|(_, read)| read.presence == Presence::Found);
        !self.is_inconsistent
            && paths.all(|((path, _), (seen, _))| holds("", path, seen))
            && folders.all(|(folder, read)| {
                let mut observations = read.listing.observations.iter();
                observations.all(|observed| holds(folder, &observed.path, &observed.seen))
            })
    }

    /// What a later run should see, apart from module folders, once the paths in `replaced` have been written.
    pub fn lasting(&self, replaced: &BTreeSet<String>) -> Vec<Observation> {
        let is_replaced =
            |path: &str| slash_path::with_parents(path).any(|part| replaced.contains(part));
        let lasting =
            self.paths
                .iter()
                .filter_map(|((path, _), (seen, presence))| match presence {
                    Presence::Promised => Some(Observation::new(path, seen.by_content())),
                    Presence::Found if is_replaced(path) => None,
                    Presence::Found => Some(Observation::new(path, seen.clone())),
                });
        lasting.collect()
    }
}
