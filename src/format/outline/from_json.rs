//! Reads HCL's JSON syntax into the same outline.

use std::borrow::Cow;

use super::structure::refuse_repeats;
use super::{Attribute, Block, Body, Expression, SyntaxError};
use crate::format::json::{Json, Member, span_of};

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
    for (name, value) in objects(json, 0, "The top level")?
        .into_iter()
        .flatten()
        .filter(|(name, _)| name != "//")
    {
        let span = span_of(source, &name);
        let Some(count) = labels(kind, &name) else {
            body.attributes.push(Attribute {
                name,
                span,
                value: Expression::Json(value),
            });
            continue;
        };
        let subject = format!("The value of {name:?}, and of each of its labels,");
        let mut found: Vec<(Vec<Cow<'a, str>>, Json<'a>)> = vec![(Vec::new(), value)];
        for _ in 0..count {
            for (outer, value) in std::mem::take(&mut found) {
                let members = objects(value, span.start, &subject)?.into_iter().flatten();
                found
                    .extend(members.map(|(label, inner)| ([&outer[..], &[label]].concat(), inner)));
            }
        }
        for (block_labels, value) in found {
            let span = block_labels
                .last()
                .map_or(span.clone(), |label| span_of(source, label));
            for members in objects(value, span.start, &subject)? {
                let inner = self::body(source, Json::Object(members), &name, labels)?;
                body.blocks.push(Block {
                    kind: name.clone(),
                    labels: block_labels.clone(),
                    span: span.clone(),
                    body: inner,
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

fn objects<'a>(
    json: Json<'a>,
    offset: usize,
    subject: &str,
) -> Result<Vec<Vec<Member<'a>>>, SyntaxError> {
    let members = |json| match json {
        Json::Object(members) => Ok(members),
        _ => Err(SyntaxError {
            offset,
            message: format!("{subject} must be an object or an array of objects."),
        }),
    };
    match json {
        Json::Null => Ok(Vec::new()),
        Json::Array(items) => items.into_iter().map(members).collect(),
        other => members(other).map(|members| vec![members]),
    }
}
