//! What a root's modules ask of each provider. Unlike the provider stage, this works on a partial tree too.

use std::collections::BTreeMap;

use crate::config::module::Requirement;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderConstraints;
use crate::plan::modules::PlannedModule;
use crate::plan::planner::Planner;

#[derive(Default)]
pub(super) struct Requirements<'p> {
    /// Those of tests included.
    pub constraints: ProviderConstraints,
    pub askers: Vec<(&'p PlannedModule, &'p Requirement)>,
}

pub(super) fn by_provider(planner: &Planner) -> BTreeMap<&ProviderAddress, Requirements<'_>> {
    let mut all: BTreeMap<_, Requirements<'_>> = BTreeMap::new();
    for planned in &planner.plan().modules {
        for (address, required) in &planned.module.requirements {
            let requirements = all.entry(address).or_default();
            requirements.constraints.extend(&required.constraints);
            requirements.askers.push((planned, required));
        }
    }
    for (address, need) in planner.needs().into_iter().flatten() {
        all.entry(address).or_default().constraints = need.constraints.clone();
    }
    all
}
