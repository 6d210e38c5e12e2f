//! HCL 1: whatever is read can be written plainly, and then reads the same.

use super::rendering::renders_within;
use crate::format::hcl1::parse;
use crate::format::json::{Json, Member};

pub fn hcl1(source: &[u8]) -> bool {
    match parse(source) {
        Err(error) => renders_within(&error.in_file("cli.tfrc", source).into(), source),
        Ok(tree) => {
            let Json::Object(members) = &tree else {
                panic!("the top level is {tree:?}")
            };
            // JSON has null, which the native syntax cannot write.
            if let Some(text) = written_members(members) {
                assert_eq!(parse(text.as_bytes()).as_ref().ok(), Some(&tree), "{text}");
            }
            return true;
        }
    }
    false
}

/// A native file and its JSON form give one tree.
pub fn hcl1_as_json(native: &str, json: &str) {
    assert_eq!(
        parse(native.as_bytes()).expect(native),
        parse(json.as_bytes()).expect(json),
        "{native}"
    );
}

fn written_members(members: &[Member<'_>]) -> Option<String> {
    members
        .iter()
        .map(|(key, value)| Some(format!("{} = {}\n", quoted(key), written(value)?)))
        .collect()
}

fn written(value: &Json<'_>) -> Option<String> {
    Some(match value {
        Json::Null => return None,
        Json::Bool(value) => value.to_string(),
        Json::Number(value) => value.to_string(),
        Json::String(text) => quoted(text),
        Json::Array(items) => format!(
            "[{}]",
            items
                .iter()
                .map(written)
                .collect::<Option<Vec<_>>>()?
                .join(",")
        ),
        Json::Object(members) => format!("{{{}}}", written_members(members)?),
    })
}

fn quoted(text: &str) -> String {
    let escaped = |character: char| match character {
        '"' | '\\' | '$' | '\n' => format!("\\u{:04x}", u32::from(character)),
        _ => character.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}
