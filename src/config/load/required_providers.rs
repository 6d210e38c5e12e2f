//! `required_providers` blocks.

use super::builder::{self, Builder};
use super::fault::{ConstraintFault, EntryFault, Fault};
use super::requirements::{Declaration, Providers};
use crate::config::expression::{constant, key_name};
use crate::config::module::Requirement;
use crate::format::outline::{Attribute, Block, Expression};
use crate::model::host::{Host, fold_label};
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderConstraints;
use crate::model::value::Value;

pub(super) fn read(
    builder: &mut Builder,
    providers: &mut Providers,
    block: &Block<'_>,
) -> builder::Result {
    if !builder.in_override {
        builder.declare(&block.span, "required_providers block".to_owned())?;
    }
    if let Some(inner) = block.body.blocks.first() {
        return Err(Fault::RequirementAsBlock.at(&inner.span));
    }
    for Attribute { name, span, value } in &block.body.attributes {
        let declaration = match declaration(builder, name, value) {
            Ok(declaration) => declaration,
            Err(EntryFault::UnknownKey(_)) if builder.leaves_to_engine() => continue,
            Err(cause) => {
                let name = name.to_string();
                return Err(Fault::Requirement { name, cause }.at(span));
            }
        };
        // An override replaces an entry whole.
        providers.declarations.insert(name.to_string(), declaration);
    }
    Ok(())
}

/// Local names are compared as written, so they must already be in their folded form.
pub(super) fn is_local_name(name: &str) -> bool {
    fold_label(name).as_deref() == Some(name)
}

pub(super) fn version_constraints(
    value: &Expression<'_>,
) -> Result<ProviderConstraints, ConstraintFault> {
    let text = constant(value).and_then(|value| value.as_text());
    Ok(ProviderConstraints::parse(
        &text.ok_or(ConstraintFault::NotConstant)?,
    )?)
}

/// What an entry says. In the older form, it is only a constraint.
#[derive(Default)]
struct Entry {
    source: Option<ProviderAddress>,
    constraints: ProviderConstraints,
    aliases: Vec<String>,
}

fn declaration(
    builder: &Builder,
    name: &str,
    value: &Expression<'_>,
) -> Result<Declaration, EntryFault> {
    let registry = builder.dialect.registry();
    let entry = match value.entries() {
        Some(members) => object_entry(name, &members, &registry)?,
        None => Entry {
            constraints: version_constraints(value)?,
            ..Entry::default()
        },
    };
    let address = match entry.source {
        Some(address) => address,
        None => ProviderAddress::implied(name, &registry)?,
    };
    let requirement = Requirement {
        constraints: entry.constraints,
        local_name: name.to_owned(),
        site: builder.site,
    };
    Ok(Declaration {
        address,
        requirement,
        aliases: entry.aliases,
    })
}

fn object_entry(
    name: &str,
    members: &[(Expression<'_>, Expression<'_>)],
    registry: &Host,
) -> Result<Entry, EntryFault> {
    if !is_local_name(name) {
        return Err(EntryFault::Name);
    }
    let mut entry = Entry::default();
    for (key, value) in members {
        match key_name(key).unwrap_or_default().as_str() {
            "version" => {
                let written = string("version", value)?;
                entry.constraints =
                    ProviderConstraints::parse(&written).map_err(ConstraintFault::from)?;
            }
            "source" => {
                let written = string("source", value)?;
                let address = ProviderAddress::parse(&written, registry);
                entry.source =
                    Some(address.map_err(|cause| EntryFault::Source { written, cause })?);
            }
            "configuration_aliases" => {
                entry.aliases =
                    aliases(name, value).ok_or_else(|| EntryFault::Aliases(name.to_owned()))?;
            }
            other => return Err(EntryFault::UnknownKey(other.to_owned())),
        }
    }
    Ok(entry)
}

/// Inside an object, the engines convert no number to a string.
fn string(key: &'static str, value: &Expression<'_>) -> Result<String, EntryFault> {
    match constant(value) {
        Some(Value::String(text)) => Ok(text),
        _ => Err(EntryFault::NotConstant(key)),
    }
}

/// Each alias must start with the entry's own name.
fn aliases(local_name: &str, list: &Expression<'_>) -> Option<Vec<String>> {
    let alias = |item: &Expression<'_>| {
        let names = item.reference()?;
        (names.first()? == local_name).then(|| names.join("."))
    };
    list.items()?.iter().map(alias).collect()
}
