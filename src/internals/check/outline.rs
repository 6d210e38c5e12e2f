//! The outline pass in both syntaxes, against hcl-edit, and the summary that is built from it.

use hcl::edit::Span;
use hcl::edit::structure::Body as EditBody;
use unicode_normalization::UnicodeNormalization;

use super::rendering::renders_within;
use crate::config::load::{Grammar, block_labels, load};
use crate::format::outline::{Body, Expression, parse, parse_file};
use crate::format::syntax_error::SyntaxFault;
use crate::model::diagnostic::Diagnose;
use crate::model::engine::Flavor;

/// Which parsers took an input.
#[derive(Clone, Copy, Debug)]
pub struct Taken {
    pub native: bool,
    pub json: bool,
    /// hcl-edit has faults of its own, so only a caller that knows the input can demand the same verdict.
    pub hcl_edit: bool,
}

pub fn outline(source: &[u8]) -> Taken {
    let [native, json] = ["main.tf", "main.tf.json"].map(|name| {
        summarises(name, source);
        parse_file(name, source, block_labels)
            .inspect_err(|error| renders_within(&error.diagnostic(), source))
            .ok()
    });
    native
        .iter()
        .chain(&json)
        .for_each(|body| is_consistent(body, source));
    let reference = str::from_utf8(source)
        .ok()
        .and_then(|text| hcl::edit::parser::parse_body(text).ok());
    if let (Some(body), Some(reference)) = (&native, &reference) {
        has_same_structure(body, reference);
    }
    Taken {
        native: native.is_some(),
        json: json.is_some(),
        hcl_edit: reference.is_some(),
    }
}

/// Why the outline pass refuses a native file.
pub fn syntax_error(source: &[u8]) -> Option<String> {
    parse(source).err().map(|error| error.to_string())
}

fn summarises(name: &str, source: &[u8]) {
    let as_override = name.replace("main", "override");
    for (flavor, since, is_newer) in [
        (Flavor::Terraform, (1, 15, 0), false),
        (Flavor::OpenTofu, (1, 13, 0), true),
    ] {
        let module = load(
            &[(name, source), (&as_override, source)],
            Grammar {
                flavor,
                since,
                is_newer,
            },
        );
        module
            .diagnostics
            .iter()
            .for_each(|diagnostic| renders_within(diagnostic, source));
        assert!(module.has_errors() || parse_file(name, source, block_labels).is_ok());
    }
}

fn is_consistent(body: &Body<'_>, source: &[u8]) {
    for attribute in &body.attributes {
        let written = &source[attribute.span.clone()];
        if let Expression::Native(text) = attribute.value {
            assert!(written.starts_with(attribute.name.as_bytes()) && written.ends_with(text));
        }
        stands_alone(&attribute.value);
    }
    for block in &body.blocks {
        assert!(source.get(block.span.clone()).is_some());
        is_consistent(&block.body, source);
    }
}

/// The text of an expression, and of each of its parts, is a whole expression.
fn stands_alone(expression: &Expression<'_>) {
    if let Expression::Native(text) = expression {
        let file = [b"a = (", *text, b"\n)\n"].concat();
        // The parentheses are one more level of nesting.
        let error = parse(&file)
            .err()
            .filter(|error| !matches!(error.fault, SyntaxFault::TooDeep));
        assert!(error.is_none(), "{}: {error:?}", text.escape_ascii());
    }
    let items = expression.items();
    let entries = expression.entries();
    let is_scalar = expression.literal().is_some() | expression.reference().is_some();
    assert!(u8::from(is_scalar) + u8::from(items.is_some()) + u8::from(entries.is_some()) <= 1);
    items.iter().flatten().for_each(stands_alone);
    entries
        .iter()
        .flatten()
        .flat_map(|(key, value)| [key, value])
        .for_each(stands_alone);
}

fn has_same_structure(body: &Body<'_>, reference: &EditBody) {
    let attributes = body
        .attributes
        .iter()
        .map(|found| (&*found.name, Some(found.span.start)));
    let expected = reference
        .attributes()
        .map(|found| (found.key.as_str(), found.key.span().map(|span| span.start)));
    assert_eq!(attributes.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    assert_eq!(body.blocks.len(), reference.blocks().count());
    for (block, expected) in body.blocks.iter().zip(reference.blocks()) {
        assert_eq!(
            (&*block.kind, block.labels.len()),
            (expected.ident.as_str(), expected.labels.len())
        );
        // hcl-edit keeps `$${` as it is in a label, and does not normalise.
        for (label, expected) in block
            .labels
            .iter()
            .zip(&expected.labels)
            .filter(|(label, _)| !label.contains('{'))
        {
            assert!(
                label.nfc().eq(expected.as_str().nfc()),
                "{label:?} is not {expected:?}"
            );
        }
        has_same_structure(&block.body, &expected.body);
    }
}
