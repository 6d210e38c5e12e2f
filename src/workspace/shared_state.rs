//! Warns when a run has saved one remote state address for several roots.

use super::driver::Driven;
use crate::apply::Change;
use crate::model::diagnostic::Diagnostic;
use crate::model::redact;
use crate::plan::backend::{SharedState, saved_address, shared_states};
use crate::plan::settings::Settings;

const MOST_ROOTS_NAMED: usize = 10;

/// A run that saves no backend reads nothing for this.
pub(super) fn warnings<T>(driven: &[Driven<T>], settings: &Settings) -> Vec<Diagnostic> {
    let saves = |change: &Change| matches!(change, Change::Backend(_) | Change::HandedOver(_));
    let has_saved = |driven: &&Driven<T>| driven.report.changes.iter().any(saves);
    if driven.len() < 2 || !driven.iter().any(|driven| has_saved(&driven)) {
        return Vec::new();
    }
    // A root that was skipped has no plan, and one that was handed over has what the engine saved.
    let addresses: Vec<_> = driven
        .iter()
        .filter_map(|driven| {
            let saved = || {
                let dialect = driven.report.engine.as_ref()?.dialect();
                saved_address(&driven.root, settings, dialect)
            };
            Some((&driven.root, driven.state.clone().or_else(saved)?))
        })
        .collect();
    let addresses = addresses.iter().map(|(root, address)| (*root, address));
    let is_new = |shared: &SharedState<'_>| {
        let mut savers = driven.iter().filter(has_saved);
        savers.any(|saver| shared.roots.iter().any(|root| root.name == saver.root.name))
    };
    let shared = shared_states(addresses, &settings.project).into_iter();
    shared
        .filter(is_new)
        .map(|shared| warning(&shared))
        .collect()
}

pub fn warning(shared: &SharedState<'_>) -> Diagnostic {
    let named = shared.roots.iter().take(MOST_ROOTS_NAMED);
    let mut names: Vec<_> = named.map(|root| redact::printable(&root.name)).collect();
    let last = match shared.roots.len() - names.len() {
        0 => names.pop().unwrap_or_default(),
        others => format!("{others} more"),
    };
    let detail = format!(
        "{} and {last} have the same state address in the {} backend, so an apply in one would destroy what another made.",
        names.join(", "),
        shared.kind
    );
    Diagnostic::warning("Roots share one state", detail).hint(
        "give each its own address, as {root} in tfinit.toml's backend-config does, or list them in its [check] allow-shared-state",
    )
}
