//! `variable`, `locals` and `output` blocks.

use super::builder::{Builder, Result};
use super::fault::Fault;
use crate::config::expression::constant;
use crate::config::module::Variable;
use crate::format::outline::{Attribute, Block, Expression};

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

pub(super) fn read_variable(builder: &mut Builder, block: &Block<'_>) -> Result {
    builder.declare_block(block)?;
    let label = &*block.labels[0];
    if RESERVED.contains(&label) {
        return Err(Fault::ReservedName(label.to_owned()).at(&block.span));
    }
    if let Some(inner) = block
        .body
        .blocks
        .iter()
        .find(|inner| inner.kind != "validation")
    {
        builder.unknown_block(inner)?;
    }

    let site = builder.site;
    let overridden = builder.module.variables.remove(label);
    let mut variable = overridden.unwrap_or(Variable {
        site,
        default: None,
        declared_type: None,
        parses_text: false,
        is_const: None,
        is_sensitive: false,
        is_ephemeral: false,
        is_nullable: true,
    });
    for Attribute { name, span, value } in &block.body.attributes {
        match &**name {
            "default" => variable.default = Some(site),
            "type" if value.is_quoted() => return Err(Fault::QuotedType.at(span)),
            "type" => {
                variable.declared_type = Some(site);
                variable.parses_text = !is_primitive_type(value);
            }
            "const" if builder.dialect.has_const_variables => {
                variable.is_const = Some(is_true(value))
            }
            "sensitive" => variable.is_sensitive = is_true(value),
            "ephemeral" => variable.is_ephemeral = is_true(value),
            "nullable" => variable.is_nullable = is_true(value),
            "description" | "deprecated" => {}
            _ => builder.unknown(span, "argument", name)?,
        }
    }
    if variable.is_const == Some(true) && variable.is_secret() && !builder.dialect.evaluates_early {
        return Err(Fault::SecretConst.at(&block.span));
    }
    builder.module.variables.insert(label.to_owned(), variable);
    Ok(())
}

pub(super) fn read_locals(builder: &mut Builder, block: &Block<'_>) -> Result {
    if let Some(inner) = block.body.blocks.first() {
        builder.unknown_block(inner)?;
    }
    for Attribute { name, span, .. } in &block.body.attributes {
        builder.declare(span, format!("local value \"{name}\""))?;
        builder.module.locals.insert(name.to_string(), builder.site);
    }
    Ok(())
}

pub(super) fn read_output(builder: &mut Builder, block: &Block<'_>) -> Result {
    builder.declare_block(block)?;
    if !builder.in_override && block.body.attribute("value").is_none() {
        return Err(Fault::OutputWithoutValue.at(&block.span));
    }
    Ok(())
}

fn is_true(value: &Expression<'_>) -> bool {
    let text = constant(value).and_then(|value| value.as_text());
    matches!(text.as_deref(), Some("true" | "1"))
}

fn is_primitive_type(value: &Expression<'_>) -> bool {
    let written = match value {
        Expression::Native(text) => text,
        Expression::Json(json) => json.as_str().unwrap_or_default().as_bytes(),
    };
    matches!(written, b"string" | b"number" | b"bool")
}
