//! Reads HCL's JSON syntax into the same outline.

use std::borrow::Cow;

use super::structure::refuse_repeats;
use super::tree::{Attribute, Block, Body, Expression};
use crate::format::json::{Json, Member, span_of};
use crate::format::syntax_error::{SyntaxError, SyntaxFault};

/// Given a block's type (empty at the top) and a name in it: how many labels, if that name is a block.
pub type BlockLabels = fn(&str, &str) -> Option<usize>;

pub fn no_blocks(_: &str, _: &str) -> Option<usize> {
    None
}

pub(super) fn body<'a>(
    source: &[u8],
    json: Json<'a>,
    kind: &str,
    labels: BlockLabels,
) -> Result<Body<'a>, SyntaxError> {
    let mut body = Body::default();
    let top_level = || SyntaxError {
        offset: 0,
        fault: SyntaxFault::JsonTopLevel,
    };
    for (name, value) in objects(json).ok_or_else(top_level)?.into_iter().flatten() {
        if name == "//" {
            continue;
        }
        let span = span_of(source, &name);
        let Some(count) = labels(kind, &name) else {
            let value = Expression::Json(value);
            body.attributes.push(Attribute { name, span, value });
            continue;
        };
        let misshapen = |offset| SyntaxError {
            offset,
            fault: SyntaxFault::JsonBlock(name.to_string()),
        };
        let blocks = take_labels(value, count).ok_or_else(|| misshapen(span.start))?;
        for (block_labels, value) in blocks {
            let span = match block_labels.last() {
                Some(label) => span_of(source, label),
                None => span.clone(),
            };
            for members in objects(value).ok_or_else(|| misshapen(span.start))? {
                body.blocks.push(Block {
                    kind: name.clone(),
                    labels: block_labels.clone(),
                    span: span.clone(),
                    body: self::body(source, Json::Object(members), &name, labels)?,
                });
            }
        }
    }
    // Elsewhere a repeated name may be a block that only a provider's schema knows, such as two `ingress` rules.
    let is_fully_known = [
        "terraform",
        "required_providers",
        "module",
        "variable",
        "locals",
    ]
    .contains(&kind);
    if is_fully_known {
        refuse_repeats(&body).map(|()| body)
    } else {
        Ok(body)
    }
}

/// Each of a block's `count` labels is one level of object keys. Gives every set of labels with the value below it.
fn take_labels(value: Json<'_>, count: usize) -> Option<Vec<(Vec<Cow<'_, str>>, Json<'_>)>> {
    let mut found = vec![(Vec::new(), value)];
    for _ in 0..count {
        for (outer_labels, value) in std::mem::take(&mut found) {
            for (label, inner) in objects(value)?.into_iter().flatten() {
                let mut labels = outer_labels.clone();
                labels.push(label);
                found.push((labels, inner));
            }
        }
    }
    Some(found)
}

/// The members of an object, or of each object in an array. `None` for any other value but null.
fn objects(json: Json<'_>) -> Option<Vec<Vec<Member<'_>>>> {
    let members = |json| match json {
        Json::Object(members) => Some(members),
        _ => None,
    };
    match json {
        Json::Null => Some(Vec::new()),
        Json::Array(items) => items.into_iter().map(members).collect(),
        other => Some(vec![members(other)?]),
    }
}
