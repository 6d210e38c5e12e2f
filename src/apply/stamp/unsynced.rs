//! Modules are copied without a sync. If the machine has restarted since, a power cut may have emptied their files.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::os;
use crate::plan::modules::FolderContent;
use crate::plan::modules::{Integrity, PlacedPackage};

/// Empty on systems that do not tell.
static BOOT: LazyLock<String> = LazyLock::new(os::boot_id);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Unsynced {
    boot: String,
    /// By module key.
    placed: BTreeMap<String, PlacedPackage>,
}

impl Unsynced {
    pub(super) fn of_first_format(boot: String, empty_files: BTreeMap<String, usize>) -> Self {
        let placed = empty_files.into_iter().map(|(key, empty_files)| {
            (
                key,
                PlacedPackage {
                    id: None,
                    empty_files,
                },
            )
        });
        Self {
            boot,
            placed: placed.collect(),
        }
    }

    pub fn is_from_earlier_boot(&self) -> bool {
        !self.placed.is_empty() && self.boot != *BOOT
    }

    pub fn integrity(&self) -> Integrity {
        match self.is_from_earlier_boot() {
            true => Integrity::Restarted(self.placed.clone()),
            false => Integrity::Trusted,
        }
    }

    /// Copies from an earlier boot have been checked by now, and are on the disk.
    pub(in crate::apply) fn of_this_boot(&self) -> Self {
        let placed = if self.is_from_earlier_boot() {
            BTreeMap::new()
        } else {
            self.placed.clone()
        };
        Self {
            boot: BOOT.clone(),
            placed,
        }
    }

    pub(in crate::apply) fn note(&mut self, key: &str, content: FolderContent<'_>) {
        match content {
            FolderContent::Copy(portion) => self.placed.insert(
                key.to_owned(),
                PlacedPackage {
                    id: Some(portion.package.id),
                    empty_files: portion.empty_files(),
                },
            ),
            FolderContent::Link(_) => self.placed.remove(key),
        };
    }
}
