//! Every construct that requires a provider.

use std::collections::{BTreeMap, HashMap};

use super::{File, Loader, check_repetition};
use crate::config::expression::{constant, key_name};
use crate::config::module::{Requirement, Site};
use crate::format::outline::{Attribute, Block, Expression};
use crate::model::diagnostic::{Diagnostic, Place, Result};
use crate::model::host::fold_label;
use crate::model::provider::ProviderAddress;
use crate::model::provider_version::ProviderConstraints;
use crate::model::value::Value;

/// Uses by local name. They become addresses only when every override has been applied.
#[derive(Default)]
pub(super) struct Uses {
    declared: BTreeMap<String, Declared>,
    /// By `NAME` or `NAME.ALIAS`.
    configurations: BTreeMap<String, Requirement>,
    /// By `KIND.TYPE.NAME`.
    resources: HashMap<String, Use>,
    imports: Vec<(String, Use)>,
}

struct Declared {
    address: ProviderAddress,
    requirement: Requirement,
    aliases: Vec<String>,
}

struct Use {
    local_name: String,
    /// Whether a `provider` argument gave the name, as opposed to the type.
    is_explicit: bool,
    site: Site,
}

impl Loader {
    pub(super) fn required_providers(
        &mut self,
        file: &File<'_>,
        site: Site,
        block: &Block<'_>,
    ) -> Result<()> {
        if !file.is_override {
            self.declare(file, &block.span, "required_providers block".to_owned())?;
        }
        if let Some(inner) = block.body.blocks.first() {
            return Err(file.error(
                &inner.span,
                "Invalid provider requirement",
                "An entry is written as NAME = { ... }.",
            ));
        }
        for attribute in &block.body.attributes {
            let invalid = |reason: String| {
                file.error(
                    &attribute.span,
                    "Invalid provider requirement",
                    format!("In the entry {:?}, {reason}.", attribute.name),
                )
            };
            let declared = self.entry(site, attribute).map_err(invalid)?;
            self.providers
                .declared
                .insert(attribute.name.to_string(), declared);
        }
        Ok(())
    }

    fn entry(
        &self,
        site: Site,
        Attribute { name, value, .. }: &Attribute<'_>,
    ) -> Result<Declared, String> {
        let (mut address, mut constraints, mut aliases) =
            (None, ProviderConstraints::default(), Vec::new());
        let entries = value.entries();
        if entries.is_none() {
            constraints = version_constraints(value)?;
        } else if fold_label(name).as_deref() != Some(name) {
            return Err(
                "the name must be in lower case: letters and digits, with single dashes between them".to_owned()
            );
        }
        for (key, value) in entries.unwrap_or_default() {
            let key = key_name(&key).unwrap_or_default();
            let text = || match constant(&value) {
                Some(Value::String(text)) => Ok(text),
                _ => Err(format!("the {key} must be a constant string")),
            };
            match key.as_str() {
                "version" => constraints = ProviderConstraints::parse(&text()?)?,
                "source" => {
                    let source = text()?;
                    let parsed = ProviderAddress::parse(&source, &self.dialect.registry());
                    address =
                        Some(parsed.map_err(|reason| {
                            format!("the source {source:?} is invalid: {reason}")
                        })?);
                }
                "configuration_aliases" => {
                    let own = |item: &Expression<'_>| {
                        item.reference()
                            .filter(|names| names[0] == *name)
                            .map(|names| names.join("."))
                    };
                    let listed = value
                        .items()
                        .and_then(|items| items.iter().map(own).collect());
                    aliases = listed.ok_or_else(|| {
                        format!("configuration_aliases must be a list of {name}.ALIAS")
                    })?;
                }
                _ => {
                    return Err(format!(
                        "{key:?} is none of source, version and configuration_aliases"
                    ));
                }
            }
        }
        let address = address.map_or_else(
            || ProviderAddress::implied(name, &self.dialect.registry()),
            Ok,
        )?;
        Ok(Declared {
            address,
            requirement: Requirement {
                constraints,
                local_name: name.to_string(),
                site,
            },
            aliases,
        })
    }

    pub(super) fn provider(
        &mut self,
        file: &File<'_>,
        site: Site,
        block: &Block<'_>,
    ) -> Result<()> {
        let (name, body) = (&*block.labels[0], &block.body);
        if fold_label(name).as_deref() != Some(name) {
            let detail = format!(
                "{name:?} must be in lower case: letters and digits, with single dashes between them."
            );
            return Err(file.error(&block.span, "Invalid provider name", detail));
        }
        let alias = body
            .attribute("alias")
            .and_then(|alias| constant(&alias.value)?.as_text());
        let is_reserved = |argument: &str| match argument {
            "for_each" => !(self.dialect.has_provider_for_each && alias.is_some()),
            other => ["count", "depends_on", "source"].contains(&other),
        };
        if let Some(reserved) = body
            .attributes
            .iter()
            .find(|attribute| is_reserved(&attribute.name))
        {
            self.unknown(file, &reserved.span, "argument", &reserved.name)?;
        }
        let key = alias
            .as_ref()
            .map_or_else(|| name.to_owned(), |alias| format!("{name}.{alias}"));
        if !file.is_override || alias.is_some() {
            self.declare(
                file,
                &block.span,
                format!("provider configuration \"{key}\""),
            )?;
        }
        self.module.configures_providers |= !body.blocks.is_empty()
            || body
                .attributes
                .iter()
                .any(|attribute| attribute.name != "alias");

        let fresh = Requirement {
            constraints: ProviderConstraints::default(),
            local_name: name.to_owned(),
            site,
        };
        let requirement = self.providers.configurations.entry(key).or_insert(fresh);
        if let Some(version) = body
            .attribute("version")
            .filter(|version| constant(&version.value) != Some(Value::Null))
        {
            let invalid = |reason| {
                file.error(
                    &version.span,
                    "Invalid version constraint",
                    format!("{reason}."),
                )
            };
            (requirement.constraints, requirement.site) =
                (version_constraints(&version.value).map_err(invalid)?, site);
            let detail = format!(
                "The version of {name:?} belongs in required_providers, not in its provider block."
            );
            self.warn(file, "Deprecated version argument", detail);
        }
        Ok(())
    }

    pub(super) fn resource(
        &mut self,
        file: &File<'_>,
        site: Site,
        block: &Block<'_>,
    ) -> Result<()> {
        self.declare_block(file, block)?;
        check_repetition(file, block)?;
        let used = self.provider_use(file, site, block, &block.labels[0])?;
        if !file.is_override || used.is_explicit {
            self.providers.resources.insert(
                [&*block.kind, &block.labels[0], &block.labels[1]].join("."),
                used,
            );
        }
        Ok(())
    }

    pub(super) fn import(&mut self, file: &File<'_>, site: Site, block: &Block<'_>) -> Result<()> {
        let Some(to) = block.body.attribute("to") else {
            return Err(file.error(
                &block.span,
                "Missing import target",
                "Every import needs a `to` argument.",
            ));
        };
        self.module.imports = true;
        let names = to.value.reference().unwrap_or_default();
        if let [kind, name] = names
            .strip_prefix(&["resource".to_owned()])
            .unwrap_or(&names)
            && kind != "module"
        {
            let used = self.provider_use(file, site, block, kind)?;
            self.providers
                .imports
                .push((format!("resource.{kind}.{name}"), used));
        }
        Ok(())
    }

    fn provider_use(
        &mut self,
        file: &File<'_>,
        site: Site,
        block: &Block<'_>,
        resource_type: &str,
    ) -> Result<Use> {
        let Some(Attribute { span, value, .. }) = block.body.attribute("provider") else {
            let local_name = resource_type
                .split('_')
                .next()
                .unwrap_or_default()
                .to_owned();
            return Ok(Use {
                local_name,
                is_explicit: false,
                site,
            });
        };
        let names = value.reference().filter(|names| names.len() <= 2);
        let mut names = names.ok_or_else(|| {
            file.error(
                span,
                "Invalid provider reference",
                "It must be NAME or NAME.ALIAS.",
            )
        })?;
        if matches!(value, Expression::Native([b'"', ..])) {
            self.warn(
                file,
                "Deprecated quoted reference",
                "A provider argument is written without quotes.".to_owned(),
            );
        }
        Ok(Use {
            local_name: names.swap_remove(0),
            is_explicit: true,
            site,
        })
    }

    pub(super) fn resolve_providers(&mut self) {
        let Uses {
            declared,
            configurations,
            resources,
            imports,
        } = std::mem::take(&mut self.providers);
        for (
            name,
            Declared {
                address,
                requirement,
                aliases,
            },
        ) in declared
        {
            if self.module.requirements.contains_key(&address) {
                let detail = format!(
                    "{} is required under a second name, {name:?}.",
                    address.short()
                );
                self.report(
                    requirement.site,
                    Diagnostic::warning("Duplicate required provider", detail),
                );
            }
            self.module.expected_aliases.extend(aliases);
            self.module.local_names.insert(name, address.clone());
            self.require(address, requirement);
        }
        let mut undeclared = Vec::new();
        for (target, import) in &imports {
            match resources.get(target) {
                None => undeclared.push(import),
                Some(resource)
                    if import.is_explicit
                        && !(resource.is_explicit && resource.local_name == import.local_name) =>
                {
                    let error = Diagnostic::error(
                        "Invalid import provider",
                        format!("An import names another provider than its {target}."),
                    );
                    self.report(
                        import.site,
                        error.hint("set the provider on the resource, not on the import"),
                    );
                }
                Some(_) => {}
            }
        }
        let mut uses: Vec<&Use> = resources.values().chain(undeclared).collect();
        uses.sort_by_key(|used| (&used.local_name, used.site.file, used.site.block));
        uses.dedup_by_key(|used| &used.local_name);
        let unconstrained = |used: &Use| Requirement {
            constraints: ProviderConstraints::default(),
            local_name: used.local_name.clone(),
            site: used.site,
        };
        for requirement in configurations
            .into_values()
            .chain(uses.into_iter().map(unconstrained))
        {
            match self
                .module
                .provider_named(&requirement.local_name, self.dialect)
            {
                Ok(address) => self.require(address, requirement),
                Err(reason) => {
                    let error = Diagnostic::error(
                        "Invalid provider name",
                        format!("The name of a block's provider is invalid: {reason}."),
                    );
                    self.report(
                        requirement.site,
                        error.hint("correct the block's type, or give it a provider argument"),
                    );
                }
            }
        }
    }

    fn require(&mut self, address: ProviderAddress, requirement: Requirement) {
        if !address.is_built_in() {
            let merged = self
                .module
                .requirements
                .entry(address)
                .or_insert_with(|| requirement.clone());
            merged.constraints.extend(&requirement.constraints);
        } else if address.name != "terraform" || !requirement.constraints.is_empty() {
            let detail = format!(
                "{address} is required, but the only built-in provider is \"terraform\", and it has no versions."
            );
            self.report(
                requirement.site,
                Diagnostic::error("Invalid provider requirement", detail)
                    .hint("remove the entry or its version"),
            );
        }
    }

    fn report(&mut self, site: Site, diagnostic: Diagnostic) {
        let place = Place::file(&self.module.file_path("", site));
        self.module.diagnostics.push(diagnostic.at(place));
    }
}

fn version_constraints(value: &Expression<'_>) -> Result<ProviderConstraints, String> {
    let text = constant(value).and_then(|value| value.as_text());
    ProviderConstraints::parse(&text.ok_or("the version constraint must be a constant string")?)
}
