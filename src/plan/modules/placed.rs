//! Which package each installed module is a copy of. The manifest does not say that of a tag, a branch or an archive.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::format::manifest::ModuleRecord;
use crate::format::record::{self, Format};
use crate::model::content_id::ContentId;
use crate::model::digest::Digest;
use crate::model::limits;
use crate::query::modules::{ModuleContent, hash_of};
use crate::source::git::head_of_clone;
use crate::store::disk;
use crate::store::folder_identity::FolderIdentity;

/// By module key. It is written after a folder has been filled, and before the manifest names that folder.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PlacedModules(BTreeMap<String, PlacedModule>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct PlacedModule {
    package: Digest,
    id: Option<ContentId>,
    /// The engine knows nothing of this record, and installs into a new folder of the same name.
    folder: FolderIdentity,
}

/// What is known of an installed folder. A person may have edited it since.
#[derive(Default)]
pub(super) struct Provenance {
    pub package: Option<Digest>,
    pub id: Option<ContentId>,
}

impl PlacedModules {
    /// A file that is missing or damaged says nothing.
    pub fn read(path: &Path) -> Self {
        let found = disk::read(path, limits::CONFIG_FILE).ok().flatten();
        found
            .and_then(|(bytes, _)| record::decode(Format::PLACED_MODULES, &bytes))
            .unwrap_or_default()
    }

    pub fn encode(&self) -> Vec<u8> {
        record::encode(Format::PLACED_MODULES, self)
    }

    /// `folder` has just been given `content`, for the call that `record` is of.
    pub fn note(
        &mut self,
        key: &str,
        record: &ModuleRecord,
        content: &ModuleContent,
        folder: &Path,
    ) {
        let earlier = self.0.remove(key);
        let (Some(package), Some(folder)) = (content.package(), FolderIdentity::of(folder)) else {
            return;
        };
        // Without a pin it is a repair, a git revision such as `HEAD~1`, or a plain address's download.
        let id = match content.pin() {
            Some(pin) if pin.may_be_from_git() => pin.commit(),
            None if record.version.is_some() || record.source.expose().starts_with("git:") => {
                let earlier = earlier.filter(|earlier| earlier.package == package.id);
                earlier.and_then(|earlier| earlier.id)
            }
            _ => Some(ContentId::Hash(hash_of(package))),
        };
        let package = package.id;
        let placed = PlacedModule {
            package,
            id,
            folder,
        };
        self.0.insert(key.to_owned(), placed);
    }

    /// `folder`, whose marker named `package`, has just been filled up, which may have changed its times.
    pub fn renew(&mut self, key: &str, package: Digest, folder: &Path) {
        let placed = self
            .0
            .get_mut(key)
            .filter(|placed| placed.package == package);
        if let (Some(placed), Some(folder)) = (placed, FolderIdentity::of(folder)) {
            placed.folder = folder;
        }
    }

    pub fn retain(&mut self, is_listed: impl Fn(&str) -> bool) {
        self.0.retain(|key, _| is_listed(key));
    }

    pub(super) fn provenance(&self, key: &str, folder: &Path) -> Provenance {
        match self.0.get(key) {
            Some(placed) if placed.folder.is_at(folder) => Provenance {
                package: Some(placed.package),
                id: placed.id.clone(),
            },
            _ if folder.is_symlink() => Provenance::default(),
            // The engine leaves a clone.
            _ => Provenance {
                package: None,
                id: head_of_clone(folder).and_then(|head| ContentId::parse_commit(&head)),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_is_decoded() {
        let sample = "testdata/module-lock-v1/tfinit.modules";
        let placed = PlacedModules::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(sample));
        assert!(matches!(placed.0["db"].id, Some(ContentId::Commit(_))));
        assert!(matches!(placed.0["dns"].id, Some(ContentId::Hash(_))));
    }
}
