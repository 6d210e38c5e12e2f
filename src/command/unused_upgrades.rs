//! Warns of each `-upgrade=ADDRESS` that no root had a use for, and guesses what was meant.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::model::diagnostic::Diagnostic;
use crate::model::spelling::closest_address;
use crate::plan::settings::Upgrade;
use crate::workspace::RootReport;

pub(super) fn warnings(upgrade: &Upgrade, roots: &[Arc<RootReport>]) -> Vec<Diagnostic> {
    let known = BTreeSet::from_iter(roots.iter().flat_map(|root| &root.upgradable));
    let is_unused = |name: &&String| !roots.iter().any(|root| root.upgraded.contains(*name));
    let warning = |name: &String| {
        let hint = match closest_address(name, known.iter().map(|address| address.as_str())) {
            Some(address) => format!("did you mean -upgrade={address}?"),
            None => "`tfinit graph` lists the addresses".to_owned(),
        };
        let detail = format!("No root uses a provider or module package {name:?}.");
        Diagnostic::warning("Nothing to upgrade", detail).hint(hint)
    };
    upgrade
        .names()
        .iter()
        .filter(is_unused)
        .map(warning)
        .collect()
}
