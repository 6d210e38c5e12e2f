//! A root's stamp: all that its result depends on, outputs and absences included.
//!
//! It is checked before any graph is built, removed before a root is worked on, and written last.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use super::discovery::Facts;
use crate::format::record::{self, Format};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::Digest;
use crate::model::slash_path;
use crate::store::disk::{self, Access, Durability};
use crate::store::lock::FileLock;
use crate::store::observation::{Base, Observation, Recheck, Seen};
use crate::task::modules::walk::Torn;
use crate::task::parse::Parsed;
use crate::task::root::Root;
use crate::task::settings::Settings;

const NAME: &str = "tfinit.stamp";

#[derive(Clone, Serialize, Deserialize)]
pub struct Stamp {
    root: Vec<u8>,
    fingerprint: Vec<(String, Digest)>,
    folders: Vec<FolderStamp>,
    observations: Vec<Observation>,
    warnings: Vec<Diagnostic>,
    unsynced: Unsynced,
}

#[derive(Clone, Serialize, Deserialize)]
struct FolderStamp {
    dir: String,
    /// Of its summary.
    digest: Digest,
    /// Of the names of its test and variable files.
    extras: Digest,
    facts: Facts,
    /// Relative to the folder.
    observations: Vec<Observation>,
}

/// Modules are copied without a sync. If the machine has restarted since, a power cut may have emptied files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Unsynced {
    boot: String,
    /// For each module's key, how many of its files are empty by right.
    empty_files: BTreeMap<String, usize>,
}

static BOOT: LazyLock<String> = LazyLock::new(|| {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
});

#[derive(Clone)]
pub enum Verdict {
    Fresh(Fresh),
    /// Only the files of these module folders differ, and their summaries may not.
    Edited {
        stamp: Arc<Stamp>,
        folders: Vec<usize>,
        reason: String,
    },
    Stale {
        reason: String,
        torn: Torn,
        unsynced: Unsynced,
    },
}

#[derive(Clone)]
pub struct Fresh {
    pub folders: Vec<(String, Facts)>,
    pub warnings: Vec<Diagnostic>,
}

pub struct Checker<'a> {
    settings: &'a Settings,
    fingerprint: Vec<(String, Digest)>,
    path: String,
}

impl<'a> Checker<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            fingerprint: settings.fingerprint(),
            path: settings.in_data_dir(NAME),
        }
    }

    /// `near` is a short way to the root, and `real` its absolute path.
    pub fn check(&self, near: &Path, real: &Path) -> Verdict {
        let stale = |reason: &str, torn, unsynced| Verdict::Stale {
            reason: reason.to_owned(),
            torn,
            unsynced,
        };
        let bytes = self
            .settings
            .writes_data_dir()
            .then(|| std::fs::read(near.join(&self.path)).ok())
            .flatten();
        let Some(bytes) = bytes else {
            return stale("it has no stamp", Torn::None, Unsynced::default());
        };
        let Some(mut stamp) = record::decode::<Stamp>(Format::STAMP, &bytes) else {
            // A stamp is written last, so if it did not survive, what was written just before may not have either.
            let torn = if Format::STAMP.is_other_version(&bytes) {
                Torn::None
            } else {
                Torn::All
            };
            return stale(
                "its stamp is damaged, or of another version",
                torn,
                Unsynced::default(),
            );
        };
        if !stamp.unsynced.empty_files.is_empty() && stamp.unsynced.boot != *BOOT {
            return stale(
                "the machine has restarted since its modules were copied",
                self.torn(near, &stamp.unsynced),
                Unsynced::default(),
            );
        }
        let setting = self
            .fingerprint
            .iter()
            .zip(&stamp.fingerprint)
            .find(|(now, then)| now != then);
        if !self.settings.trusts_stamps() {
            return stale("a flag asks for it", Torn::None, stamp.unsynced);
        } else if let Some(((name, _), _)) = setting {
            return stale(&format!("{name} changed"), Torn::None, stamp.unsynced);
        } else if stamp.root != real.as_os_str().as_encoded_bytes() {
            return stale("it has moved", Torn::None, stamp.unsynced);
        }

        let (base, mut is_touched) = (Base::open(near), false);
        let mut first_change = |dir: &str, observations: &mut [Observation]| {
            observations
                .iter_mut()
                .find_map(
                    |Observation { path, seen }| match seen.recheck(&base, dir, path) {
                        Recheck::Same => None,
                        Recheck::Touched(now) => {
                            (*seen, is_touched) = (now, true);
                            None
                        }
                        Recheck::Changed => Some(describe(&slash_path::join(dir, path), seen)),
                    },
                )
        };
        let other = first_change("", &mut stamp.observations);
        let edited: Vec<_> = stamp
            .folders
            .iter_mut()
            .enumerate()
            .filter_map(|(index, folder)| {
                Some((index, first_change(&folder.dir, &mut folder.observations)?))
            })
            .collect();
        match (other, edited.first().cloned()) {
            (Some(reason), _) => stale(&reason, Torn::None, stamp.unsynced),
            (None, Some((_, reason))) => Verdict::Edited {
                stamp: Arc::new(stamp),
                folders: edited.into_iter().map(|(index, _)| index).collect(),
                reason,
            },
            (None, None) => {
                // With the new times recorded, the next check needs no reading. It is skipped if another run is at work.
                if let Some(_lock) = is_touched
                    .then(|| FileLock::open_existing(near))
                    .flatten()
                    .filter(|lock| lock.try_exclusive().unwrap_or(true))
                {
                    stamp.save(&near.join(&self.path));
                }
                Verdict::Fresh(Fresh {
                    folders: stamp
                        .folders
                        .into_iter()
                        .map(|folder| (folder.dir, folder.facts))
                        .collect(),
                    warnings: stamp.warnings,
                })
            }
        }
    }

    fn torn(&self, root: &Path, unsynced: &Unsynced) -> Torn {
        let empty_files = |key: &str| {
            let entries =
                walkdir::WalkDir::new(root.join(self.settings.in_data_dir("modules")).join(key))
                    .into_iter()
                    .flatten();
            entries
                .filter(|entry| {
                    entry
                        .metadata()
                        .is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0)
                })
                .count()
        };
        Torn::Keys(
            unsynced
                .empty_files
                .iter()
                .filter(|(key, count)| empty_files(key) > **count)
                .map(|(key, _)| key.clone())
                .collect(),
        )
    }
}

fn describe(path: &str, seen: &Seen) -> String {
    match seen {
        Seen::Absent => format!("{path} appeared"),
        Seen::Listing(..) => format!("the list of files in {path} changed"),
        _ => format!("{path} changed"),
    }
}

impl FolderStamp {
    fn new(dir: &str, parsed: &Parsed, is_copy: bool) -> Self {
        let observation = |seen: &Observation| Observation {
            path: seen.path.clone(),
            seen: if is_copy {
                seen.seen.by_content()
            } else {
                seen.seen.clone()
            },
        };
        let extras: Vec<_> = parsed
            .names
            .iter()
            .filter(|name| !parsed.module.files.contains(name))
            .collect();
        let observations = parsed.observations.iter().map(observation).collect();
        Self {
            dir: dir.to_owned(),
            digest: parsed.digest,
            extras: Digest::of_value(&extras),
            facts: Facts::of(&parsed.module),
            observations,
        }
    }
}

impl Stamp {
    /// `unsynced` is what the last stamp had.
    pub fn of(root: &Root, settings: &Settings, mut unsynced: Unsynced) -> Self {
        let ledger = root.ledger();
        unsynced.empty_files.extend(ledger.placed.clone());
        Self {
            root: root.path.as_os_str().as_encoded_bytes().to_vec(),
            fingerprint: settings.fingerprint(),
            folders: ledger
                .folders
                .iter()
                .map(|(dir, (parsed, is_copy))| FolderStamp::new(dir, parsed, *is_copy))
                .collect(),
            observations: ledger.observations(),
            warnings: ledger.diagnostics.clone(),
            unsynced: Unsynced {
                boot: BOOT.clone(),
                ..unsynced
            },
        }
    }

    pub fn dir(&self, folder: usize) -> &str {
        &self.folders[folder].dir
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    pub fn unsynced(&self) -> Unsynced {
        self.unsynced.clone()
    }

    /// Takes in a folder's new files, and tells whether what they mean is still the same.
    pub fn absorb(&mut self, folder: usize, parsed: &Parsed) -> bool {
        let (old, new) = (
            &self.folders[folder],
            FolderStamp::new(self.dir(folder), parsed, false),
        );
        let is_same = (old.digest, old.extras) == (new.digest, new.extras);
        self.folders[folder] = new;
        is_same
    }

    /// The caller holds the root's lock. A root that needs no data folder gets none just for a stamp.
    pub fn write(&self, root: &Root, settings: &Settings) {
        if root.on_disk(&settings.data_dir).is_dir() {
            self.save(&root.on_disk(&settings.in_data_dir(NAME)));
        }
    }

    pub fn remove(root: &Root, settings: &Settings) -> Result<()> {
        Ok(disk::remove(&root.on_disk(&settings.in_data_dir(NAME)))?)
    }

    /// A stamp that cannot be written costs the next run time, and nothing else.
    fn save(&self, path: &Path) {
        let _ = disk::replace(
            path,
            &record::encode(Format::STAMP, self),
            Access::Owner,
            Durability::Disposable,
        );
    }
}
