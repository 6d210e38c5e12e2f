//! Settles a remote call in a root with a module lock: which entry it has, and whether its folder holds that.

use super::call::Wanted;
use super::error::ModuleError;
use super::fetch::Fetched;
use super::placed::{PlacedModules, Provenance};
use super::{fetch_locked, lock};
use crate::format::manifest::{Manifest, ModuleRecord};
use crate::format::module_lock::{LockedModule, ModuleLock};
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleConstraints;
use crate::model::slash_path;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;
use crate::plan::warning::Warning;
use crate::query::modules::AtHand;

/// What the calls of a root with a module lock are held to.
pub(super) struct Locking {
    /// It is empty if the file is yet to be made.
    found: ModuleLock,
    placed: PlacedModules,
}

pub(super) struct CallState<'a> {
    pub wanted: &'a Wanted,
    pub manifest: &'a Manifest,
    /// The manifest's record, if it meets the call and its folder is there.
    pub record: Option<&'a ModuleRecord>,
    /// Whether the engine would keep that record.
    pub would_be_kept: bool,
    pub is_upgraded: bool,
}

pub(super) struct Followed<'a> {
    pub outcome: Outcome<'a>,
    /// `None` for a folder on this machine.
    pub entry: Option<LockedModule>,
    pub warning: Option<Warning>,
}

pub(super) enum Outcome<'a> {
    Keep(&'a ModuleRecord),
    Install(Fetched),
}

impl Locking {
    pub fn new(inputs: &Inputs, found: Option<&ModuleLock>) -> Self {
        let path = inputs.data_dir().placed_modules();
        Self {
            found: found.cloned().unwrap_or_default(),
            placed: PlacedModules::read(&inputs.reader.root.on_disk(&path)),
        }
    }

    fn provenance(&self, inputs: &Inputs, key: &str) -> Provenance {
        self.placed.provenance(key, &inputs.package_folder(key))
    }

    /// A folder that is known to hold what the lock says, or what a new entry can name, stays. Any other call gets the
    /// locked package, or a newly chosen one if it has no entry.
    pub async fn follow<'a>(
        &self,
        inputs: &Inputs,
        call: CallState<'a>,
    ) -> Result<Followed<'a>, Problems> {
        let wanted = call.wanted;
        let binding = lock::binding(&self.found, wanted).filter(|_| !call.is_upgraded);
        let record = call
            .record
            .filter(|_| binding.is_some() || call.would_be_kept);
        let provenance = match record {
            Some(_) => self.provenance(inputs, &wanted.key),
            None => Provenance::default(),
        };
        let dir = inputs.data_dir().module(&wanted.key);

        if let Some(record) = record
            && let Some(installed) = entry_as_installed(wanted, record, &dir, &provenance)
            && binding.is_none_or(|entry| *entry == installed)
        {
            let warning = match binding {
                Some(_) => None,
                None => store_for_other_checkouts(inputs, wanted, &installed, &provenance).await,
            };
            // A clone may be at a commit that a person made in it, which is no package.
            if warning.is_none() || provenance.package.is_some() {
                return Ok(Followed {
                    outcome: Outcome::Keep(record),
                    entry: Some(installed),
                    warning,
                });
            }
        }

        let (fetched, entry) = match binding {
            Some(entry) => {
                let fetched = fetch_locked::as_locked(inputs, wanted, entry, AtHand::Nothing);
                (fetched.await?, Some(entry.clone()))
            }
            None => self.choose(inputs, &call, record, &provenance).await?,
        };
        // Where the record of a copy has no commit, its package can still show that it is the locked one.
        let is_copy = |record: &&ModuleRecord| {
            let package = fetched.content.package().map(|package| package.id);
            provenance.id.is_none()
                && package.is_some()
                && provenance.package == package
                && record.version == fetched.version
                && record.dir == slash_path::join(&dir, &fetched.subdir)
        };
        let outcome = match record.filter(is_copy) {
            Some(record) => Outcome::Keep(record),
            None => Outcome::Install(fetched),
        };
        Ok(Followed {
            outcome,
            entry,
            warning: None,
        })
    }

    /// For a call without an entry, whose folder does not tell what it holds. `record` is what the engine would keep.
    async fn choose(
        &self,
        inputs: &Inputs,
        call: &CallState<'_>,
        record: Option<&ModuleRecord>,
        provenance: &Provenance,
    ) -> Result<(Fetched, Option<LockedModule>), Problems> {
        let wanted = call.wanted;
        let dir = inputs.data_dir().module(&wanted.key);
        if let Some(record) = record.filter(|_| provenance.package.is_none())
            && let Some(original) = self.original_clone(inputs, call, record)
            && let Some(entry) = entry_as_installed(wanted, record, &dir, &original)
            && let Ok(fetched) =
                fetch_locked::as_locked(inputs, wanted, &entry, AtHand::Nothing).await
        {
            return Ok((fetched, Some(entry)));
        }
        let constraints = constraints_for(wanted, record);
        fetch_locked::afresh(inputs, wanted, &constraints, call.is_upgraded).await
    }

    /// The engine clones a package for one call, and gives the others copies without `.git`. `None` unless all its
    /// clones of the package agree.
    fn original_clone(
        &self,
        inputs: &Inputs,
        call: &CallState<'_>,
        record: &ModuleRecord,
    ) -> Option<Provenance> {
        let default_host = inputs.dialect().registry();
        let package = call.wanted.source.without_subdir();
        let is_of_package = |other: &ModuleRecord| {
            other.version == record.version
                && ModuleSource::parse(other.source.expose(), &default_host)
                    .is_ok_and(|source| source.without_subdir() == package)
        };
        let siblings = call
            .manifest
            .0
            .iter()
            .filter(|(_, other)| is_of_package(other));
        let mut clones = siblings
            .map(|(key, _)| self.provenance(inputs, key))
            .filter(|sibling| sibling.package.is_none() && sibling.id.is_some());
        let first = clones.next()?;
        clones.all(|other| other.id == first.id).then_some(first)
    }

    /// For a command that may install nothing. It refuses a folder only if that is known to hold something else.
    pub fn require_installed(
        &self,
        inputs: &Inputs,
        wanted: &Wanted,
        record: &ModuleRecord,
    ) -> Result<(), ModuleError> {
        let Some(entry) = lock::binding(&self.found, wanted) else {
            return Ok(());
        };
        let id = self.provenance(inputs, &wanted.key).id;
        match record.version == entry.version && id.is_none_or(|id| id == entry.content) {
            true => Ok(()),
            false => Err(ModuleError::NotInstalledAsLocked(entry.to_string())),
        }
    }
}

/// An installed version stays, even if its commit or hash must be asked for.
fn constraints_for(wanted: &Wanted, record: Option<&ModuleRecord>) -> ModuleConstraints {
    record
        .and_then(ModuleRecord::exact_constraints)
        .or_else(|| wanted.constraints.clone())
        .unwrap_or_default()
}

/// `None` if it is not known what the package in `dir` is.
fn entry_as_installed(
    wanted: &Wanted,
    record: &ModuleRecord,
    dir: &str,
    provenance: &Provenance,
) -> Option<LockedModule> {
    let subdirectory = match &wanted.source {
        ModuleSource::Registry { subdir, .. } => {
            record.version.as_ref()?;
            let own = if subdir == "." { "" } else { subdir };
            let both = slash_path::below(&record.dir, dir)?;
            both.strip_suffix(own)?.trim_end_matches('/')
        }
        _ => "",
    };
    Some(LockedModule {
        source: wanted.source.to_string(),
        version: record.version.clone(),
        subdirectory: subdirectory.to_owned(),
        content: provenance.id.clone()?,
    })
}

/// A new entry names what is installed even if nobody else can get that, but the user should know.
async fn store_for_other_checkouts(
    inputs: &Inputs,
    wanted: &Wanted,
    entry: &LockedModule,
    provenance: &Provenance,
) -> Option<Warning> {
    let at_hand = provenance
        .package
        .map_or(AtHand::Nothing, AtHand::Installed);
    let fetched = fetch_locked::as_locked(inputs, wanted, entry, at_hand).await;
    let cause = fetched.err()?.iter().next()?.diagnostic();
    Some(Warning::LockedAsInstalled(cause.detail))
}
