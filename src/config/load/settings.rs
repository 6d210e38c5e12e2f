//! `terraform` blocks.

use super::{File, Loader, block_labels, expect_labels};
use crate::config::expression::constant;
use crate::config::module::Site;
use crate::format::outline::{Attribute, Block};
use crate::model::diagnostic::Result;
use crate::model::module_version::ModuleConstraints;
use crate::model::value::Value;

impl Loader {
    pub(super) fn settings(
        &mut self,
        file: &File<'_>,
        site: Site,
        block: &Block<'_>,
    ) -> Result<()> {
        // First, so that a version mismatch can explain whatever else is wrong here.
        if let Some(attribute) = block.body.attribute("required_version") {
            self.required_version(file, site, attribute)?;
        }
        for Attribute { name, span, value } in &block.body.attributes {
            match &**name {
                "required_version" | "language" => {}
                "experiments" if value.items().is_some_and(|items| items.is_empty()) => {}
                "experiments" => {
                    return Err(file.error(
                        span,
                        "Unsupported configuration",
                        "A release build has no experiments.",
                    ));
                }
                _ => self.unknown(file, span, "argument", name)?,
            }
        }
        for inner in &block.body.blocks {
            let kind = &*inner.kind;
            let Some(count) = block_labels("terraform", kind)
                .filter(|_| kind != "encryption" || self.dialect.has_encryption)
            else {
                self.unknown(file, &inner.span, "block", kind)?;
                continue;
            };
            expect_labels(file, inner, count)?;
            match kind {
                "required_providers" => self.required_providers(file, site, inner)?,
                "encryption" => self.module.encrypts_state = true,
                "backend" | "cloud" => {
                    if !file.is_override {
                        self.declare(file, &inner.span, "backend".to_owned())?;
                    }
                    self.module.backend = Some((
                        inner.labels.first().map_or(kind, |label| label).to_owned(),
                        site,
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn required_version(
        &mut self,
        file: &File<'_>,
        site: Site,
        attribute: &Attribute<'_>,
    ) -> Result<()> {
        let invalid =
            |detail: String| file.error(&attribute.span, "Invalid version constraint", detail);
        let text = match constant(&attribute.value) {
            Some(Value::Null) => return Ok(()),
            value => value.and_then(|value| value.as_text()),
        };
        let text =
            text.ok_or_else(|| invalid("required_version must be a constant string.".to_owned()))?;
        let constraints =
            ModuleConstraints::parse(&text).map_err(|reason| invalid(format!("{reason}.")))?;
        if constraints.names_prerelease() {
            return Err(invalid(
                "required_version cannot name a prerelease.".to_owned(),
            ));
        }
        if file.is_override {
            self.module
                .required_versions
                .retain(|(_, earlier)| earlier.file == file.index);
        }
        self.module.required_versions.push((constraints, site));
        Ok(())
    }
}
