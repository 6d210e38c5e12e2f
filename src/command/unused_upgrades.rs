//! Warns of each `-upgrade=ADDRESS` that no root had a use for, and guesses what was meant.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::model::diagnostic::Diagnostic;
use crate::plan::settings::Upgrade;
use crate::workspace::RootReport;

/// The share of two addresses that must be alike for one to pass as a slip of the other.
const LEAST_LIKENESS: f64 = 0.7;

pub(super) fn warnings(upgrade: &Upgrade, roots: &[Arc<RootReport>]) -> Vec<Diagnostic> {
    let known = BTreeSet::from_iter(roots.iter().flat_map(|root| &root.upgradable));
    let is_unused = |name: &&String| !roots.iter().any(|root| root.upgraded.contains(*name));
    let warning = |name: &String| {
        let hint = match closest(name, known.iter().map(|address| address.as_str())) {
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

/// People leave out hosts and namespaces, so every run of an address's parts is compared.
fn closest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let length = typed.split('/').count();
    let likeness = |address: &str| {
        let parts = Vec::from_iter(address.split('/'));
        parts
            .windows(length.min(parts.len()))
            .map(|run| strsim::normalized_damerau_levenshtein(&typed, &run.join("/")))
            .fold(0.0, f64::max)
    };
    known
        .map(|address| (likeness(address), address))
        .filter(|(likeness, _)| *likeness >= LEAST_LIKENESS)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, address)| address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_or_a_part_of_an_address_leads_to_it() {
        let known = [
            "hashicorp/aws",
            "acme/anvil",
            "git::https://github.com/acme/net",
        ];
        let guess = |typed| closest(typed, known.into_iter());
        assert_eq!(guess("hashicrop/aws"), Some(known[0]));
        assert_eq!(guess("anvil"), Some(known[1]));
        assert_eq!(guess("github.com/acme/nte"), Some(known[2]));
        assert_eq!(guess("other/thing"), None);
    }
}
