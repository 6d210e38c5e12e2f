//! What a root's modules together ask of a provider.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::error::Demand;
use crate::config::module::Requirement;
use crate::config::scope::ModuleScope;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderConstraints;
use crate::plan::problem::Problems;

pub(in crate::plan) type Needs = BTreeMap<ProviderAddress, Need>;

#[derive(Default)]
pub(in crate::plan) struct Need {
    pub constraints: ProviderConstraints,
    /// The modules that ask for the provider, to point at in messages.
    pub askers: Vec<Arc<ModuleScope>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::plan) enum NeededBy {
    Configuration,
    State,
}

impl Need {
    /// Gives problems the most telling place: one with a constraint, and near the root.
    pub(super) fn locate(&self, address: &ProviderAddress, problems: Problems) -> Problems {
        let requirements = self.requirements(address);
        let telling = requirements.min_by_key(|(scope, required)| {
            (required.constraints.is_empty(), scope.dir.len(), &scope.dir)
        });
        match telling {
            Some((scope, required)) => problems
                .at(|| scope.locate(required.site, &["required_providers", &required.local_name])),
            None => problems,
        }
    }

    pub(super) fn demand(&self, address: &ProviderAddress) -> Box<Demand> {
        const MOST_NAMED: usize = 8;
        let constrained = self
            .requirements(address)
            .filter(|(_, required)| !required.constraints.is_empty());
        let lines = constrained.map(|(scope, required)| {
            let file = scope.module.file_path(&scope.dir, required.site);
            format!("\n{file} asks for \"{}\"", required.constraints)
        });
        let lines: BTreeSet<_> = lines.collect();
        let shown = if lines.len() > 1 { MOST_NAMED } else { 0 };
        let askers = lines.into_iter().take(shown).collect();
        Box::new(Demand {
            address: address.clone(),
            constraints: self.constraints.clone(),
            askers,
        })
    }

    fn requirements(
        &self,
        address: &ProviderAddress,
    ) -> impl Iterator<Item = (&ModuleScope, &Requirement)> {
        self.askers
            .iter()
            .filter_map(|scope| Some((&**scope, scope.module.requirements.get(address)?)))
    }
}
