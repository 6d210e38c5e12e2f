//! The hash by which an engine recognises the block that saved settings belong to.
//!
//! It is the CRC-32 of a text that lists the value of every attribute in the schema, set or not, in order
//! of name. Strings and numbers are spelled as Go spells them.

use std::collections::BTreeMap;

use super::schema::{Schema, SettingType};
use crate::model::value::Value;

impl Schema {
    /// The engine's hash of a converted block.
    pub fn hash(&self, kind: &str, block: &BTreeMap<String, Value>) -> u32 {
        crc32fast::hash(
            sequence('<', [go_quoted(kind), self.spell(block)].into_iter(), '>').as_bytes(),
        )
    }

    fn spell(&self, settings: &BTreeMap<String, Value>) -> String {
        let sorted: BTreeMap<_, _> = self.attributes().collect();
        let values = sorted
            .into_iter()
            .map(|(name, kind)| spell(settings.get(name).unwrap_or(&Value::Null), kind));
        sequence('<', values, '>')
    }
}

fn spell(value: &Value, kind: SettingType) -> String {
    let untyped = |value| spell(value, SettingType::Any);
    match (value, kind) {
        (Value::Null, _) => "~".to_owned(),
        (Value::Bool(flag), _) => if *flag { "T" } else { "F" }.to_owned(),
        (Value::Number(number), _) => go_ten_digits(*number),
        (Value::String(text), _) => go_quoted(text),
        // With no type to convert to, a literal stays a tuple or an object.
        (Value::List(items), SettingType::Any) => sequence('<', items.iter().map(untyped), '>'),
        (Value::Object(members), SettingType::Any) => {
            sequence('<', members.values().map(untyped), '>')
        }
        (Value::List(items), _) => sequence('[', items.iter().map(untyped), ']'),
        (Value::Object(members), SettingType::Object(schema) | SettingType::Block(schema)) => {
            schema.spell(members)
        }
        (Value::Object(members), _) => sequence(
            '{',
            members
                .iter()
                .map(|(key, member)| format!("{}:{}", go_quoted(key), untyped(member))),
            '}',
        ),
    }
}

fn sequence(open: char, parts: impl Iterator<Item = String>, close: char) -> String {
    format!(
        "{open}{}{close}",
        parts.map(|part| part + ";").collect::<String>()
    )
}

/// Go's `%q`.
fn go_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match (c, u32::from(c)) {
            ('"' | '\\', _) => quoted.extend(['\\', c]),
            (_, code @ 0x07..=0x0D) => {
                quoted.extend(['\\', char::from(b"abtnvfr"[code as usize - 0x07])])
            }
            _ if is_printable(c) => quoted.push(c),
            (_, code @ ..0x80) => quoted.push_str(&format!("\\x{code:02x}")),
            (_, code @ ..0x10000) => quoted.push_str(&format!("\\u{code:04x}")),
            (_, code) => quoted.push_str(&format!("\\U{code:08x}")),
        }
    }
    quoted + "\""
}

fn is_printable(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    // Rust's debug escaping spares the same Unicode categories as Go, except for a mark that begins the string.
    String::from_iter(['a', c]).escape_debug().nth(1) == Some(c)
}

/// Go's `%.10g`.
fn go_ten_digits(number: f64) -> String {
    let scientific = format!("{number:.9e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i32>().unwrap_or(0) {
        -4..10 => scientific.parse().unwrap_or(number).to_string(),
        exponent => format!(
            "{}e{exponent:+03}",
            digits.trim_end_matches('0').trim_end_matches('.')
        ),
    }
}
