//! Turns a module's uses of local names into requirements by address.

use std::collections::{BTreeMap, HashMap};

use super::builder::Builder;
use super::fault::Fault;
use crate::config::module::{Requirement, Site};
use crate::model::diagnostic::Diagnostic;
use crate::model::provider::ProviderAddress;

/// Everything here goes by local name. Names become addresses only when every override has been applied.
#[derive(Default)]
pub(super) struct Providers {
    /// The entries of `required_providers`.
    pub declarations: BTreeMap<String, Declaration>,
    /// By `NAME` or `NAME.ALIAS`.
    pub configurations: BTreeMap<String, Requirement>,
    /// By `MODE.TYPE.NAME`.
    pub resources: HashMap<String, Use>,
    /// With the key that the target has, or would have, in `resources`.
    pub imports: Vec<(String, Use)>,
    /// What imports need whatever their targets are.
    pub import_uses: Vec<Use>,
}

pub(super) struct Declaration {
    pub address: ProviderAddress,
    pub requirement: Requirement,
    pub aliases: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Use {
    pub local_name: String,
    /// Whether a `provider` argument gave the name, as opposed to the type.
    pub is_explicit: bool,
    pub site: Site,
}

impl Providers {
    pub fn resolve(self, builder: &mut Builder) {
        for (name, declaration) in self.declarations {
            declare(builder, name, declaration);
        }

        let mut uses: Vec<&Use> = self.resources.values().chain(&self.import_uses).collect();
        for (target, import) in &self.imports {
            match self.resources.get(target) {
                None => uses.push(import),
                Some(resource) if import.contradicts(resource) => {
                    builder.report(import.site, Fault::ImportProvider(target.clone()));
                }
                Some(_) => {}
            }
        }
        // Only the first use of each name is kept, so that the summary does not depend on a hash map's order.
        uses.sort_by_key(|used| (&used.local_name, used.site.file, used.site.block));
        uses.dedup_by_key(|used| &used.local_name);

        let implied = uses
            .iter()
            .map(|used| Requirement::unconstrained(&used.local_name, used.site));
        for requirement in self.configurations.into_values().chain(implied) {
            match builder
                .module
                .provider_named(&requirement.local_name, builder.dialect)
            {
                Ok(address) => require(builder, address, requirement),
                Err(cause) => builder.report(requirement.site, Fault::ImpliedProviderName(cause)),
            }
        }
    }
}

impl Use {
    /// An import may only repeat the `provider` argument of the resource that it targets.
    fn contradicts(&self, resource: &Self) -> bool {
        self.is_explicit && !(resource.is_explicit && resource.local_name == self.local_name)
    }
}

fn declare(builder: &mut Builder, name: String, declaration: Declaration) {
    let Declaration {
        address,
        requirement,
        aliases,
    } = declaration;
    if builder.module.requirements.contains_key(&address) {
        let detail = format!(
            "{} is required under a second name, {name:?}.",
            address.short()
        );
        builder.report(
            requirement.site,
            Diagnostic::warning("Duplicate required provider", detail),
        );
    }
    builder.module.expected_aliases.extend(aliases);
    builder.module.local_names.insert(name, address.clone());
    require(builder, address, requirement);
}

fn require(builder: &mut Builder, address: ProviderAddress, requirement: Requirement) {
    if address.is_built_in() {
        if address.name != "terraform" || !requirement.constraints.is_empty() {
            builder.report(requirement.site, Fault::BuiltIn(address));
        }
    } else if let Some(earlier) = builder.module.requirements.get_mut(&address) {
        earlier.constraints.extend(&requirement.constraints);
    } else {
        builder.module.requirements.insert(address, requirement);
    }
}
