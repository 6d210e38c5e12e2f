//! The stamp as a whole, and its file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::folder::FolderStamp;
use super::settings::{EngineStamp, SettingsStamp};
use super::unsynced::Unsynced;
use crate::apply::difference::Outputs;
use crate::format::record::{self, Format};
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;
use crate::model::file_name;
use crate::plan::settings::{DataDir, Settings};
use crate::plan::{Root, RootPlan};
use crate::store::disk::{self, Access, Durability};
use crate::store::lock::FileLock;
use crate::store::observation::{Observation, Seen, Stat};

#[derive(Clone, Serialize, Deserialize)]
pub struct Stamp {
    /// The root's absolute path.
    pub root: Vec<u8>,
    pub settings: SettingsStamp,
    pub engine: EngineStamp,
    pub folders: Vec<FolderStamp>,
    /// Everything apart from module folders.
    pub observations: Vec<Observation>,
    pub warnings: Vec<Diagnostic>,
    pub unsynced: Unsynced,
}

pub enum Decoded {
    Current(Box<Stamp>),
    /// It proves nothing, but it was written whole.
    OtherVersion(Unsynced),
    Damaged,
}

/// Format 1 did not know each root's engine, so only its record of unsynced copies still counts.
#[derive(Deserialize)]
struct FirstFormat {
    _root: Vec<u8>,
    _settings: Vec<(String, Digest)>,
    _folders: Vec<FolderStamp>,
    _observations: Vec<Observation>,
    _warnings: Vec<Diagnostic>,
    boot: String,
    empty_files: BTreeMap<String, usize>,
}

impl Stamp {
    /// For a whole plan, all of whose steps have been taken.
    pub(in crate::apply) fn of(
        plan: &RootPlan,
        settings: &Settings,
        outputs: &Outputs,
        unsynced: Unsynced,
    ) -> Option<Self> {
        let engine = plan.engine.as_ref()?;
        let folders =
            plan.reads.folders.iter().map(|(dir, read)| {
                Some(FolderStamp::new(dir, read.parsed.as_ref()?, read.presence))
            });
        let salt = rand::random();
        let read = plan.reads.lasting(&outputs.replaced).into_iter();
        let observations = read
            .chain(outputs.observations.iter().cloned())
            .chain(locked_modules_folder(plan, &settings.data_dir));
        let observations = observations.map(|Observation { path, seen }| Observation {
            path,
            seen: seen.with_salt(salt),
        });
        let lasting = plan.warnings.iter().filter(|warning| warning.is_lasting());
        let mut warnings: Vec<_> = lasting.map(Diagnose::diagnostic).collect();
        warnings.sort();
        warnings.dedup();
        Some(Self {
            root: plan.root.path.as_os_str().as_encoded_bytes().to_vec(),
            settings: SettingsStamp::new(
                settings,
                &plan.root,
                engine.flavor,
                plan.reads.variables.iter().cloned().collect(),
            ),
            engine: EngineStamp::new(engine, plan),
            folders: folders.collect::<Option<_>>()?,
            observations: observations.collect(),
            warnings,
            unsynced,
        })
    }

    pub fn decode(bytes: &[u8]) -> Decoded {
        if let Some(stamp) = record::decode(Format::STAMP, bytes) {
            return Decoded::Current(stamp);
        }
        if let Some(first) = record::decode::<FirstFormat>(Format::STAMP_1, bytes) {
            return Decoded::OtherVersion(Unsynced::of_first_format(first.boot, first.empty_files));
        }
        match [Format::STAMP, Format::STAMP_1]
            .iter()
            .all(|known| known.is_other_version(bytes))
        {
            true => Decoded::OtherVersion(Unsynced::default()),
            false => Decoded::Damaged,
        }
    }

    /// Records new times and comments, so that the next check needs no reading. It is skipped while another run is
    /// at work in the root.
    pub fn renew(&self, root: &Path, data_dir: &DataDir) {
        let lock = FileLock::open_existing(root);
        let is_free = lock
            .as_ref()
            .is_none_or(|lock| lock.try_exclusive().unwrap_or(true));
        let path = root.join(file_name::to_path(&data_dir.stamp()));
        if is_free && path.exists() {
            self.save(&path);
        }
    }

    /// A stamp that cannot be written costs the next run time, and nothing else. So a root that needs no data folder
    /// gets none just for a stamp.
    pub(in crate::apply) fn save(&self, path: &Path) {
        if path.parent().is_some_and(Path::is_dir) {
            let _ = disk::replace(
                path,
                &record::encode(Format::STAMP, self),
                Access::Owner,
                Durability::Disposable,
            );
        }
    }
}

/// The engine may replace a locked module by another commit whose configuration means the same to init.
fn locked_modules_folder(plan: &RootPlan, data_dir: &DataDir) -> Option<Observation> {
    if plan.module_lock.calls.is_empty() {
        return None;
    }
    let path = data_dir.modules();
    let folder = plan.root.on_disk(&path);
    let metadata = folder.metadata().ok()?;
    Some(Observation::new(
        &path,
        Seen::Untouched(Stat::of(&folder, &metadata)),
    ))
}

pub(in crate::apply) fn remove(root: &Root, data_dir: &DataDir) -> Result<(), FileError> {
    disk::remove(&root.on_disk(&data_dir.stamp()))
}
