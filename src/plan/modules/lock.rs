//! Reads a root's module lock, and decides what becomes of it.

use std::collections::BTreeMap;

use super::call::Wanted;
use super::error::ModuleError;
use crate::config::Files;
use crate::format::module_lock::{EntryChange, LockedModule, ModuleLock, NAME};
use crate::model::diagnostic::Place;
use crate::model::module_source::ModuleSource;
use crate::model::module_version::ModuleConstraints;
use crate::plan::inputs::Inputs;
use crate::plan::problem::Problems;

#[derive(Default)]
pub struct ModuleLockPlan {
    /// `None` if there is no such file.
    pub found: Option<ModuleLock>,
    /// `None` if the file is to stay as it is, or stay absent.
    pub wanted: Option<ModuleLock>,
    /// The remote calls by key, with their entries as planned. It is empty for a root that has no lock and gets none.
    pub calls: BTreeMap<String, LockedCall>,
}

#[derive(Clone)]
pub struct LockedCall {
    pub source: ModuleSource,
    pub constraints: ModuleConstraints,
    pub entry: LockedModule,
}

impl ModuleLockPlan {
    /// Whether the call with this key has its entry from the file.
    pub(super) fn has_entry_of(&self, key: &str) -> bool {
        let found = self.found.as_ref().and_then(|found| found.0.get(key));
        found.is_some() && found == self.calls.get(key).map(|call| &call.entry)
    }

    /// What writing `wanted` does to the file's entries.
    pub fn changes(&self) -> Vec<EntryChange> {
        let Some(wanted) = &self.wanted else {
            return Vec::new();
        };
        let empty = ModuleLock::default();
        self.found.as_ref().unwrap_or(&empty).changes_to(wanted)
    }

    /// `calls` must be those of the whole tree.
    pub(super) fn decide(found: Option<ModuleLock>, calls: BTreeMap<String, LockedCall>) -> Self {
        let entries = calls.iter();
        let entries = entries.map(|(key, call)| (key.clone(), call.entry.clone()));
        let wanted = ModuleLock(entries.collect());
        let differs = match &found {
            Some(found) => *found != wanted,
            None => !wanted.0.is_empty(),
        };
        Self {
            found,
            wanted: differs.then_some(wanted),
            calls,
        }
    }

    /// For `-lockfile=readonly`.
    pub(super) fn refuse_changes(&mut self) -> Problems {
        let changes = self.changes();
        match self.wanted.take() {
            Some(_) => {
                Problems::from(ModuleError::LockIsReadOnly(changes)).at(|| Place::file(NAME))
            }
            None => Problems::default(),
        }
    }
}

pub(super) fn read(inputs: &Inputs) -> Result<Option<ModuleLock>, Problems> {
    let Some(bytes) = inputs.reader.read(NAME)? else {
        return Ok(None);
    };
    let lock = ModuleLock::parse(&bytes, &inputs.dialect().registry());
    Ok(Some(lock.map_err(ModuleError::InvalidLock)?))
}

/// The entry that decides a call. A call that now asks for another source or version counts as a new one.
pub(super) fn binding<'a>(lock: &'a ModuleLock, wanted: &Wanted) -> Option<&'a LockedModule> {
    let entry = lock.0.get(&wanted.key)?;
    let both = wanted.constraints.as_ref().zip(entry.version.as_ref());
    let fits = both.is_none_or(|(constraints, version)| constraints.admits(version));
    (fits && entry.source == wanted.source.to_string()).then_some(entry)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::engine::Flavor;
    use crate::model::secret_url::SecretUrl;
    use crate::plan::modules::call::Written;

    fn is_bound(key: &str, source: &str, version: Option<&str>) -> bool {
        let dialect = Flavor::Terraform.dialect();
        let sample = include_bytes!("../../../testdata/module-lock-v1/.tfinit.lock.hcl");
        let lock = ModuleLock::parse(sample, &dialect.registry()).unwrap();
        let written = Written {
            source: SecretUrl::new(source),
            version: version.map(str::to_owned),
        };
        let wanted = Wanted::parse(key.to_owned(), &written, dialect).unwrap();
        binding(&lock, &wanted).is_some()
    }

    #[test]
    fn an_entry_binds_while_its_source_and_version_fit() {
        assert!(is_bound("app.net", "acme/net/aws", None));
        assert!(is_bound("app.net", "acme/net/aws", Some("~> 1.0")));
        assert!(!is_bound("app.net", "acme/net/aws", Some("~> 2.0")));
        assert!(!is_bound("app.net", "acme/net/aws//sub", None));
        assert!(!is_bound("net", "acme/net/aws", None));
    }

    #[test]
    fn another_login_is_the_same_source_and_another_ref_is_not() {
        let source = |login, name| {
            format!("git::https://{login}@git.example.test/acme/app.git//service?ref={name}")
        };
        assert!(is_bound("app", &source("ann:one", "main"), None));
        assert!(is_bound("app", &source("token", "main"), None));
        assert!(!is_bound("app", &source("token", "next"), None));
    }

    #[test]
    fn no_file_is_made_without_an_entry_and_none_is_removed() {
        assert!(
            ModuleLockPlan::decide(None, BTreeMap::new())
                .wanted
                .is_none()
        );
        let empty = Some(ModuleLock::default());
        assert!(
            ModuleLockPlan::decide(empty, BTreeMap::new())
                .wanted
                .is_none()
        );
    }
}
