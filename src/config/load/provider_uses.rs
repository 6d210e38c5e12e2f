//! The blocks that need a provider: its configurations, resources of every mode, and imports.

use super::builder::{Builder, Result};
use super::fault::Fault;
use super::required_providers::{is_local_name, version_constraints};
use super::requirements::{Providers, Use};
use crate::config::expression::constant;
use crate::config::module::Requirement;
use crate::format::outline::{Attribute, Block};
use crate::model::value::Value;

/// A `provider` block.
pub(super) fn read_configuration(
    builder: &mut Builder,
    providers: &mut Providers,
    block: &Block<'_>,
) -> Result {
    let name = &*block.labels[0];
    if !is_local_name(name) {
        return Err(Fault::ProviderName(name.to_owned()).at(&block.span));
    }
    let body = &block.body;
    let alias = body
        .attribute("alias")
        .and_then(|alias| constant(&alias.value)?.as_text());
    refuse_reserved_arguments(builder, block, alias.is_some())?;

    let key = match &alias {
        Some(alias) => format!("{name}.{alias}"),
        None => name.to_owned(),
    };
    // An override may add a default configuration, but no aliased one.
    if !builder.in_override || alias.is_some() {
        builder.declare(&block.span, format!("provider configuration \"{key}\""))?;
    }
    let has_arguments = body
        .attributes
        .iter()
        .any(|attribute| attribute.name != "alias");
    builder.module.configures_providers |= has_arguments || !body.blocks.is_empty();

    let requirement = providers
        .configurations
        .entry(key)
        .or_insert_with(|| Requirement::unconstrained(name, builder.site));
    if let Some(Attribute { span, value, .. }) = body.attribute("version")
        && constant(value) != Some(Value::Null)
    {
        requirement.constraints =
            version_constraints(value).map_err(|cause| Fault::from(cause).at(span))?;
        requirement.site = builder.site;
        let detail = format!(
            "The version of {name:?} belongs in required_providers, not in its provider block."
        );
        builder.warn("Deprecated version argument", &detail);
    }
    Ok(())
}

fn refuse_reserved_arguments(builder: &mut Builder, block: &Block<'_>, has_alias: bool) -> Result {
    for Attribute { name, span, .. } in &block.body.attributes {
        match &**name {
            "for_each" if has_alias && builder.dialect.has_provider_for_each => {}
            "for_each" | "count" | "depends_on" | "source" => {
                builder.unknown(span, "argument", name)?
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn read_resource(
    builder: &mut Builder,
    providers: &mut Providers,
    block: &Block<'_>,
) -> Result {
    builder.declare_block(block)?;
    builder.check_repetition(block)?;
    let used = provider_use(builder, block, &block.labels[0])?;
    if !builder.in_override || used.is_explicit {
        let key = format!("{}.{}", block.kind, block.labels.join("."));
        providers.resources.insert(key, used);
    }
    Ok(())
}

pub(super) fn read_import(
    builder: &mut Builder,
    providers: &mut Providers,
    block: &Block<'_>,
) -> Result {
    let Some(to) = block.body.attribute("to") else {
        return Err(Fault::ImportWithoutTarget.at(&block.span));
    };
    builder.module.imports = true;

    let names = to.value.address().unwrap_or_default();
    let mut target = &names[..];
    while matches!(target, [first, _, ..] if first == "module") {
        target = &target[2..];
    }
    let is_in_child = target.len() < names.len();
    let (resource_type, name) = match target {
        [resource_type, name] => (resource_type, name),
        [first, resource_type, name] if first == "resource" => (resource_type, name),
        _ => return Ok(()),
    };
    let used = provider_use(builder, block, resource_type)?;
    if builder.dialect.every_import_needs_provider {
        providers.import_uses.push(used.clone());
    }
    if !is_in_child {
        let key = format!("resource.{resource_type}.{name}");
        providers.imports.push((key, used));
    }
    Ok(())
}

/// The `provider` argument's local name, or else the type up to its first `_`.
fn provider_use(builder: &mut Builder, block: &Block<'_>, resource_type: &str) -> Result<Use> {
    let site = builder.site;
    let Some(Attribute { span, value, .. }) = block.body.attribute("provider") else {
        let prefix = resource_type.split('_').next().unwrap_or_default();
        return Ok(Use {
            local_name: prefix.to_owned(),
            is_explicit: false,
            site,
        });
    };
    let names = value.reference().unwrap_or_default();
    let ([local_name] | [local_name, _]) = &names[..] else {
        return Err(Fault::ProviderReference.at(span));
    };
    if value.is_quoted() {
        builder.warn(
            "Deprecated quoted reference",
            "A provider argument is written without quotes.",
        );
    }
    Ok(Use {
        local_name: local_name.clone(),
        is_explicit: true,
        site,
    })
}
