//! Settles one call: the manifest's record for it, and what its folder gets.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::call::Wanted;
use super::decide::{Decision, Situation, Trust, decide};
use super::error::ModuleError;
use super::fetch::{Fetched, fetch};
use super::follow_lock::{CallState, Followed, Locking, Outcome};

use super::frame::Frame;
use super::lock::LockedCall;
use super::repair;
use super::request::{ModulePolicy, ModuleRequest};
use super::sparse_copy::{Completeness, SparseCopy};
use crate::format::manifest::{Manifest, ModuleRecord};
use crate::format::module_lock::LockedModule;
use crate::model::module_source::ModuleSource;
use crate::model::slash_path;
use crate::model::sync::lock;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::settings::Upgrade;
use crate::plan::warning::Warning;
use crate::query::modules::ModuleContent;

/// The manifest shares a folder with the packages, so no key may have its name.
const MANIFEST: &str = "modules.json";

pub(super) struct Resolver<'a> {
    pub inputs: &'a Inputs,
    pub request: &'a ModuleRequest,
    /// The manifest as it was found.
    pub earlier: &'a Manifest,
    /// Where the data folder is a link, a package's local calls are recorded under its real path.
    pub real_modules_dir: String,
    /// `None` if the root has no module lock, and gets none.
    pub locking: Option<Locking>,
    /// By key: the sparse copies that calls keep.
    pub sparse_copies: Mutex<BTreeMap<String, Arc<SparseCopy>>>,
}

pub(super) struct Resolution {
    pub key: String,
    pub record: ModuleRecord,
    pub folder: FolderChange,
    /// Which records count below this call. The others leave the manifest.
    pub trust: Trust,
    pub upgraded: Vec<String>,
    pub locked: Option<LockedCall>,
    pub warning: Option<Warning>,
}

/// What becomes of the folder that has the call's key as its name.
pub(super) enum FolderChange {
    None,
    Fill(ModuleContent),
    Vacate,
}

impl Resolver<'_> {
    /// Keeps what is installed for the call, or gets its package. A module lock has the last word on a remote call.
    pub async fn resolve(
        &self,
        parent: &Frame<'_>,
        wanted: &Wanted,
    ) -> Result<Resolution, Problems> {
        let installs = self.request.policy == ModulePolicy::Install;
        let names = self.inputs.options().upgrade.names().iter();
        let upgraded: Vec<_> = names
            .filter(|name| installs && wanted.is_named_by(name, self.inputs.dialect()))
            .cloned()
            .collect();
        let record = self.earlier.0.get(&wanted.key);
        let situation = Situation {
            record,
            has_folder: record.is_some_and(|record| self.has_folder(wanted, record)),
            trust: parent.trust,
            is_named_for_upgrade: !upgraded.is_empty(),
        };
        let decision = decide(wanted, situation)?;
        match (
            self.locking.as_ref().filter(|_| !wanted.is_local()),
            &decision,
        ) {
            (Some(locking), _) if installs => {
                return self
                    .resolve_locked(locking, wanted, situation, decision, upgraded)
                    .await;
            }
            (Some(locking), Decision::Keep(record)) => {
                locking.require_installed(self.inputs, wanted, record)?;
            }
            _ => {}
        }
        let ((record, folder), trust) = match decision {
            Decision::Keep(record) => (self.keep(wanted, record, None).await?, Trust::All),
            Decision::Resolve(_) if self.request.policy == ModulePolicy::UseInstalled => {
                return Err(ModuleError::NotInstalled.into());
            }
            Decision::Resolve(trust) => match &wanted.source {
                ModuleSource::Local(path) => (self.local(parent, wanted, path).await?, trust),
                _ => (self.package(wanted).await?, trust),
            },
        };
        Ok(Resolution {
            key: wanted.key.clone(),
            record,
            folder,
            trust,
            upgraded,
            locked: None,
            warning: None,
        })
    }

    /// `decision` is what would hold without the lock.
    async fn resolve_locked(
        &self,
        locking: &Locking,
        wanted: &Wanted,
        situation: Situation<'_>,
        decision: Decision<'_>,
        upgraded: Vec<String>,
    ) -> Result<Resolution, Problems> {
        let is_usable = |record: &&ModuleRecord| situation.has_folder && wanted.is_met_by(record);
        let call = CallState {
            wanted,
            manifest: self.earlier,
            record: situation.record.filter(is_usable),
            would_be_kept: matches!(decision, Decision::Keep(_)),
            is_upgraded: situation.is_named_for_upgrade
                || self.inputs.options().upgrade == Upgrade::Everything,
        };
        let Followed {
            outcome,
            entry,
            warning,
        } = locking.follow(self.inputs, call).await?;
        let ((record, folder), trust) = match (outcome, decision) {
            (Outcome::Keep(record), _) => {
                (self.keep(wanted, record, entry.as_ref()).await?, Trust::All)
            }
            (Outcome::Install(fetched), Decision::Keep(_)) => {
                (self.install(wanted, fetched).await?, Trust::RemoteOnly)
            }
            (Outcome::Install(fetched), Decision::Resolve(trust)) => {
                (self.install(wanted, fetched).await?, trust)
            }
        };
        Ok(Resolution {
            key: wanted.key.clone(),
            record,
            folder,
            trust,
            upgraded,
            locked: entry.map(|entry| LockedCall {
                source: wanted.source.clone(),
                constraints: wanted.constraints.clone().unwrap_or_default(),
                entry,
            }),
            warning,
        })
    }

    /// The key of the call in whose folder the clean `dir` lies, and the rest of the path.
    pub fn package_around<'p>(&self, dir: &'p str) -> Option<(&'p str, &'p str)> {
        let below = slash_path::below(dir, &self.inputs.data_dir().modules())
            .or_else(|| slash_path::below(dir, &self.real_modules_dir))?;
        Some(below.split_once('/').unwrap_or((below, "")))
    }

    pub fn kept_sparse_copies(&self) -> BTreeMap<String, Arc<SparseCopy>> {
        lock(&self.sparse_copies).clone()
    }

    /// If `dir` lies in a sparse copy that was not given that module, it is read from the package from now on.
    async fn make_readable(&self, dir: &str) -> Result<(), Problems> {
        let Some((key, folder)) = self.package_around(dir) else {
            return Ok(());
        };
        let copy = lock(&self.sparse_copies).get(key).cloned();
        let Some(copy) = copy.filter(|copy| !copy.marker.needs.has_module(folder)) else {
            return Ok(());
        };
        let content = copy.package(self.inputs).await?;
        let content = self.inputs.content_as_placed(&content).await?;
        for top in self.own_folders(key) {
            let given = copy.marker.needs.clone();
            self.inputs
                .reader
                .promise_the_rest(top, content.clone(), given);
        }
        Ok(())
    }

    /// The two ways to spell the folder of a call's package.
    fn own_folders(&self, key: &str) -> [String; 2] {
        [
            self.inputs.data_dir().module(key),
            slash_path::join(&self.real_modules_dir, key),
        ]
    }

    /// A package's own folder must be on the disk. One that an earlier pass has promised does not count.
    fn has_folder(&self, wanted: &Wanted, record: &ModuleRecord) -> bool {
        let reader = &self.inputs.reader;
        match wanted.is_local() {
            true => reader.peek_is_folder(&record.dir),
            false => reader.root.on_disk(&record.dir).is_dir(),
        }
    }

    pub fn leads_into_other_package(&self, parent: &Frame<'_>, wanted: &Wanted) -> bool {
        let ModuleSource::Local(path) = &wanted.source else {
            return false;
        };
        let dir = slash_path::join(&parent.scope.dir, path);
        let is_below = |folder: &String| slash_path::below(&dir, folder).is_some();
        let is_in_a_package =
            is_below(&self.inputs.data_dir().modules()) || is_below(&self.real_modules_dir);
        is_in_a_package && !parent.package_dir.as_ref().is_some_and(is_below)
    }

    /// A call that keeps its record may still get its package again, if its copy is damaged.
    async fn keep(
        &self,
        wanted: &Wanted,
        record: &ModuleRecord,
        locked: Option<&LockedModule>,
    ) -> Result<(ModuleRecord, FolderChange), Problems> {
        let inputs = self.inputs;
        if wanted.is_local() {
            self.make_readable(&record.dir).await?;
            return Ok((record.clone(), FolderChange::None));
        }
        let mut replacement =
            repair::replacement(inputs, &self.request.integrity, wanted, record, locked).await?;
        if replacement.is_none() {
            match Completeness::of(inputs, wanted, record, locked)? {
                Completeness::Whole => {}
                Completeness::Sparse(copy) => {
                    lock(&self.sparse_copies).insert(wanted.key.clone(), copy.into());
                }
                Completeness::Unknown if self.request.policy != ModulePolicy::Install => {}
                Completeness::Unknown => {
                    replacement =
                        Some(repair::fetch_as_recorded(inputs, wanted, record, locked).await?);
                }
            }
        }
        let folder = match replacement {
            Some(content) => self.fill(&wanted.key, content).await?,
            None => FolderChange::None,
        };
        Ok((record.clone(), folder))
    }

    async fn package(&self, wanted: &Wanted) -> Result<(ModuleRecord, FolderChange), Problems> {
        let constraints = wanted.constraints.clone().unwrap_or_default();
        let fetched = fetch(self.inputs, &wanted.key, &wanted.source, &constraints).await?;
        self.install(wanted, fetched).await
    }

    async fn install(
        &self,
        wanted: &Wanted,
        fetched: Fetched,
    ) -> Result<(ModuleRecord, FolderChange), Problems> {
        let folder = self.fill(&wanted.key, fetched.content).await?;
        let dir = slash_path::join(&self.inputs.data_dir().module(&wanted.key), &fetched.subdir);
        if !self.inputs.reader.peek_is_folder(&dir) {
            return Err(ModuleError::NoSubdirectory(fetched.subdir).into());
        }
        Ok((
            ModuleRecord {
                source: wanted.source.normal_form(),
                version: fetched.version,
                dir,
            },
            folder,
        ))
    }

    /// From here on, the root's reader finds `content` in the call's folder, although nothing has been placed yet.
    async fn fill(&self, key: &str, content: ModuleContent) -> Result<FolderChange, Problems> {
        if !can_name_a_folder(key) {
            return Err(ModuleError::InvalidKey(key.to_owned()).into());
        }
        let as_placed = self.inputs.content_as_placed(&content).await?;
        for top in self.own_folders(key) {
            self.inputs.reader.promise(top, as_placed.clone());
        }
        Ok(FolderChange::Fill(content))
    }

    async fn local(
        &self,
        parent: &Frame<'_>,
        wanted: &Wanted,
        path: &str,
    ) -> Result<(ModuleRecord, FolderChange), Problems> {
        let reader = &self.inputs.reader;
        let base = if parent.key.is_empty() {
            &self.request.base
        } else {
            &parent.scope.dir
        };
        let written = slash_path::join(base, path);
        self.make_readable(&written).await?;
        let dir = reader.resolve_links(&written)?;
        if !reader.peek_is_folder(&dir) {
            let leaves = |top: &String| slash_path::below(&written, top).is_none();
            return Err(match parent.package_dir.as_ref().is_some_and(leaves) {
                true => ModuleError::LeavesPackage.into(),
                false => ModuleError::NoFolder(written).into(),
            });
        }
        let lies_in_own_folder = self
            .own_folders(&wanted.key)
            .iter()
            .any(|own| slash_path::below(&dir, own).is_some());
        let folder = match can_name_a_folder(&wanted.key) && !lies_in_own_folder {
            true => FolderChange::Vacate,
            false => FolderChange::None,
        };
        Ok((
            ModuleRecord {
                source: wanted.source.normal_form(),
                version: None,
                dir,
            },
            folder,
        ))
    }
}

fn can_name_a_folder(key: &str) -> bool {
    slash_path::is_plain_name(key) && !key.eq_ignore_ascii_case(MANIFEST)
}
