//! `variable`, `locals` and `output` blocks.

use super::{File, Loader};
use crate::config::expression::constant;
use crate::config::module::{Site, Variable};
use crate::format::outline::{Attribute, Block, Expression};
use crate::model::diagnostic::Result;

/// A call could not set these: they mean something else there.
const RESERVED: [&str; 10] = [
    "source",
    "version",
    "providers",
    "count",
    "for_each",
    "depends_on",
    "lifecycle",
    "locals",
    "provider",
    "_",
];

impl Loader {
    pub(super) fn variable(
        &mut self,
        file: &File<'_>,
        site: Site,
        block: &Block<'_>,
    ) -> Result<()> {
        self.declare_block(file, block)?;
        let label = &*block.labels[0];
        if RESERVED.contains(&label) {
            return Err(file.error(
                &block.span,
                "Invalid name",
                format!("{label:?} is reserved and cannot name a variable."),
            ));
        }
        if let Some(inner) = block
            .body
            .blocks
            .iter()
            .find(|inner| inner.kind != "validation")
        {
            self.unknown(file, &inner.span, "block", &inner.kind)?;
        }
        let fresh = Variable {
            site,
            default: None,
            declared_type: None,
            parses_text: false,
            is_const: false,
            is_secret: false,
        };
        let mut variable = self.module.variables.remove(label).unwrap_or(fresh);
        for Attribute { name, span, value } in &block.body.attributes {
            let is_true = || {
                constant(value)
                    .and_then(|value| value.as_text())
                    .is_some_and(|text| text == "true")
            };
            match &**name {
                "default" => variable.default = Some(site),
                "type" if matches!(value, Expression::Native([b'"', ..])) => {
                    return Err(file.error(
                        span,
                        "Invalid type constraint",
                        "A type is written without quotes.",
                    ));
                }
                "type" => {
                    let is_primitive =
                        |text: &[u8]| matches!(text, b"string" | b"number" | b"bool");
                    variable.declared_type = Some(site);
                    variable.parses_text = match value {
                        Expression::Native(text) => !is_primitive(text),
                        Expression::Json(json) => !json
                            .as_str()
                            .is_some_and(|text| is_primitive(text.as_bytes())),
                    };
                }
                "const" if !self.dialect.evaluates_early => variable.is_const = is_true(),
                "sensitive" | "ephemeral" => variable.is_secret |= is_true(),
                "description" | "nullable" | "deprecated" => {}
                _ => self.unknown(file, span, "argument", name)?,
            }
        }
        if variable.is_const && variable.is_secret {
            return Err(file.error(
                &block.span,
                "Conflicting arguments",
                "A const variable cannot be sensitive or ephemeral.",
            ));
        }
        self.module.variables.insert(label.to_owned(), variable);
        Ok(())
    }

    pub(super) fn locals(&mut self, file: &File<'_>, site: Site, block: &Block<'_>) -> Result<()> {
        if let Some(inner) = block.body.blocks.first() {
            return self.unknown(file, &inner.span, "block", &inner.kind);
        }
        for Attribute { name, span, .. } in &block.body.attributes {
            self.declare(file, span, format!("local value \"{name}\""))?;
            self.module.locals.insert(name.to_string(), site);
        }
        Ok(())
    }

    pub(super) fn output(&mut self, file: &File<'_>, block: &Block<'_>) -> Result<()> {
        self.declare_block(file, block)?;
        if !file.is_override && block.body.attribute("value").is_none() {
            return Err(file.error(
                &block.span,
                "Missing output value",
                "Every output needs a value argument.",
            ));
        }
        Ok(())
    }
}
