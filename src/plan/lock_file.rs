//! Reads the dependency lock file, and decides what becomes of it.

use std::collections::BTreeSet;

use super::inputs::Inputs;
use super::problem::{Problems, RootError};
use super::providers::{self, PlannedProvider};
use super::warning::Warning;
use crate::config::expression;
use crate::format::lock_file::{LockFile, NAME};
use crate::model::diagnostic::Place;
use crate::model::engine::{Dialect, Flavor};
use crate::model::provider::ProviderAddress;

/// A namespace that the root's engine does not allow makes the file invalid.
pub(super) fn parse(inputs: &Inputs, bytes: &[u8]) -> Result<LockFile, Problems> {
    let found = LockFile::parse(bytes, inputs.dialect(), expression::constant)?;
    for address in found.0.keys() {
        let checked = inputs.engine.check_namespace(&address.namespace);
        checked.map_err(|error| Problems::from(error).at(|| Place::file(NAME)))?;
    }
    Ok(found)
}

/// The entries that the configuration does not need. Only the state can say whether they may go.
pub fn spare_entries<'a>(
    found: &LockFile,
    needed: impl Iterator<Item = &'a ProviderAddress>,
    dialect: &Dialect,
) -> BTreeSet<ProviderAddress> {
    let mut spare: BTreeSet<_> = found.0.keys().cloned().collect();
    for address in needed {
        spare.remove(address);
        if let Some(earlier) = providers::predecessor(address, dialect) {
            spare.remove(&earlier);
        }
    }
    spare
}

/// The entries of `providers`, and those of `found` that are to be `kept` besides.
pub fn assemble(
    providers: &[PlannedProvider],
    found: &LockFile,
    kept: &BTreeSet<ProviderAddress>,
) -> LockFile {
    let planned = providers
        .iter()
        .map(|provider| (&provider.target.address, &provider.entry));
    let kept = found.0.iter().filter(|(address, _)| kept.contains(address));
    LockFile(
        planned
            .chain(kept)
            .map(|(address, entry)| (address.clone(), entry.clone()))
            .collect(),
    )
}

/// The file to write, if its versions or hashes differ and `-lockfile=readonly` does not forbid it.
pub fn decide(
    found: &LockFile,
    wanted: LockFile,
    is_read_only: bool,
    warnings: &mut Vec<Warning>,
) -> Result<Option<LockFile>, Problems> {
    if !found.differs_from(&wanted) {
        return Ok(None);
    }
    if !is_read_only {
        return Ok(Some(wanted));
    }
    let gained = only_in(&wanted, found).map(|address| format!("gain {}", address.short()));
    let lost = only_in(found, &wanted).map(|address| format!("lose {}", address.short()));
    let changes: Vec<_> = gained.chain(lost).collect();
    if !changes.is_empty() {
        return Err(Problems::from(RootError::LockFileIsReadOnly(changes)).at(|| Place::file(NAME)));
    }
    warnings.push(Warning::LockFileNotUpdated);
    Ok(None)
}

fn only_in<'a>(
    one: &'a LockFile,
    other: &'a LockFile,
) -> impl Iterator<Item = &'a ProviderAddress> {
    one.0
        .keys()
        .filter(|address| !other.0.contains_key(address))
}

/// A wrong guess at the engine would rewrite every lock file, so a move between their registries is never silent.
pub fn moved(found: &LockFile, wanted: &LockFile, engine: Flavor) -> Option<Warning> {
    let to = engine.dialect().registry();
    let from = Flavor::ALL
        .into_iter()
        .find(|other| *other != engine)?
        .dialect()
        .registry();
    let has_twin = |address: &ProviderAddress| {
        found.0.contains_key(&ProviderAddress {
            host: from.clone(),
            ..address.clone()
        })
    };
    let is_moved = only_in(wanted, found).any(|address| address.host == to && has_twin(address));
    is_moved.then_some(Warning::LockFileMoved { from, to, engine })
}

pub fn incomplete(providers: &[PlannedProvider]) -> Option<Warning> {
    let incomplete = providers.iter().filter(|provider| provider.is_incomplete);
    let names: Vec<_> = incomplete
        .map(|provider| provider.target.address.short())
        .collect();
    (!names.is_empty()).then_some(Warning::IncompleteLockFile(names))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::problem::PlanError;

    const TOFU_NULL: &str = "registry.opentofu.org/hashicorp/null";
    const NULL: &str = "registry.terraform.io/hashicorp/null";
    const TLS: &str = "registry.terraform.io/hashicorp/tls";

    fn file(entries: &[(&str, &str)]) -> LockFile {
        let block = |(address, hash): &(&str, &str)| {
            format!(
                "provider \"{address}\" {{\nversion = \"1.0.0\"\nhashes = [\"h1:{hash}\"]\n}}\n"
            )
        };
        let text: String = entries.iter().map(block).collect();
        LockFile::parse(text.as_bytes(), Flavor::Terraform.dialect(), |_| None).unwrap()
    }

    #[test]
    fn a_read_only_file_may_miss_hashes_but_no_provider() {
        let found = file(&[(NULL, "a")]);
        let mut warnings = Vec::new();
        assert_eq!(
            decide(&found, found.clone(), true, &mut warnings).unwrap(),
            None
        );
        assert_eq!(warnings, []);
        assert_eq!(
            decide(&found, file(&[(NULL, "b")]), true, &mut warnings).unwrap(),
            None
        );
        assert_eq!(warnings, [Warning::LockFileNotUpdated]);

        let problems = decide(&found, file(&[(TLS, "a")]), true, &mut warnings).unwrap_err();
        let PlanError::Root(RootError::LockFileIsReadOnly(changes)) =
            &problems.iter().next().unwrap().cause
        else {
            panic!("{problems:?}");
        };
        assert_eq!(changes, &["gain hashicorp/tls", "lose hashicorp/null"]);
    }

    #[test]
    fn an_entry_that_opentofu_takes_over_is_not_spare() {
        let found = file(&[(NULL, "a"), (TLS, "a")]);
        let needed = file(&[(TOFU_NULL, "a")]);
        let spare = |flavor: Flavor| spare_entries(&found, needed.0.keys(), flavor.dialect()).len();
        assert_eq!(spare(Flavor::OpenTofu), 1);
        assert_eq!(spare(Flavor::Terraform), 2);
    }

    #[test]
    fn a_move_to_the_other_registry_is_named_in_both_directions() {
        let (terraform, tofu) = (file(&[(NULL, "a")]), file(&[(TOFU_NULL, "b")]));
        assert!(moved(&terraform, &tofu, Flavor::OpenTofu).is_some());
        assert!(moved(&tofu, &terraform, Flavor::Terraform).is_some());
        assert!(moved(&terraform, &file(&[(TLS, "a")]), Flavor::Terraform).is_none());
    }
}
