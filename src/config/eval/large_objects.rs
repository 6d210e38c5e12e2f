//! Lets hcl-rs parse a large object in linear time.
//!
//! It compares each key with all earlier ones. So a large `{ .. }` reaches it as `tfinit::parts({ .. }, { .. })`.

use hcl::edit::expr::{Expression, FuncCall, Object, ObjectKey};

use crate::format::outline::ObjectLayout;

const KEYS_IN_A_PART: usize = 32;
const NAMESPACE: &str = "tfinit";
const FUNCTION: &str = "parts";

/// `text` with each large object cut into parts. `find` gives the objects of a text.
pub(super) fn split(text: &str, find: fn(&str) -> Vec<ObjectLayout>) -> String {
    let opening = format!(" {NAMESPACE}::{FUNCTION}(");
    let mut insertions = Vec::new();
    for ObjectLayout { span, keys } in find(text) {
        if keys.len() <= KEYS_IN_A_PART {
            continue;
        }
        // A part that started with the word `for` would be read as a loop.
        let first_keys = keys
            .iter()
            .filter(|key| !starts_with_for(&text[key.start..key.end]))
            .step_by(KEYS_IN_A_PART)
            .skip(1);
        insertions.push((span.start, opening.as_str()));
        insertions.extend(first_keys.map(|key| (key.start, "}, {")));
        insertions.push((span.end, ")"));
    }
    // Where a part starts with a key that is itself a large object, the part must open first.
    insertions.sort_by_key(|&(offset, inserted)| (offset, inserted == opening));

    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (offset, inserted) in insertions {
        result.push_str(&text[copied..offset]);
        result.push_str(inserted);
        copied = offset;
    }
    result + &text[copied..]
}

fn starts_with_for(key: &str) -> bool {
    let mut words = key.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
    words.next() == Some("for")
}

/// Whether `call` stands for an object that was split.
pub(super) fn is_split(call: &FuncCall) -> bool {
    call.name.name.as_str() == FUNCTION
        && matches!(&call.name.namespace[..], [only] if only.as_str() == NAMESPACE)
}

/// The keys and values in their written order, if `expression` was written as an object, split or not.
pub(super) fn entries(expression: &Expression) -> Option<Vec<(&ObjectKey, &Expression)>> {
    let parts: Vec<&Object> = match expression {
        Expression::Object(object) => vec![object],
        Expression::FuncCall(call) if is_split(call) => {
            let parts = call.args.iter().map(Expression::as_object);
            parts.collect::<Option<_>>()?
        }
        _ => return None,
    };
    let entries = parts.into_iter().flat_map(Object::iter);
    Some(entries.map(|(key, value)| (key, value.expr())).collect())
}
