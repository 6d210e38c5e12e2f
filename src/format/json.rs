//! JSON that keeps the order and the repeats of keys, both of which HCL gives meaning.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::syntax_error::{SyntaxError, SyntaxFault};

pub type Member<'a> = (Cow<'a, str>, Json<'a>);

#[derive(Clone, Debug, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Number(f64),
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    Object(Vec<Member<'a>>),
}

pub fn parse(source: &[u8]) -> Result<Json<'_>, SyntaxError> {
    if source.starts_with(b"\xef\xbb\xbf") {
        return Err(SyntaxError::malformed(
            0,
            "JSON must not start with a byte-order mark.",
        ));
    }
    serde_json::from_slice(source).map_err(|error| locate(&error, source))
}

fn locate(error: &serde_json::Error, source: &[u8]) -> SyntaxError {
    let lines = source.split(|&byte| byte == b'\n');
    let earlier_lines = lines.take(error.line().saturating_sub(1));
    let line_start: usize = earlier_lines.map(|line| line.len() + 1).sum();
    let offset = line_start + error.column().saturating_sub(1);

    // serde_json tells its limit from other faults only in its text.
    let reason = error.to_string();
    if reason.starts_with("recursion limit") {
        return SyntaxError::malformed(
            offset,
            "This is past the limit of 128 levels of nesting in JSON.",
        );
    }
    SyntaxError {
        offset,
        fault: SyntaxFault::InvalidJson(reason),
    }
}

/// A JSON string with Go's extra escapes.
pub fn go_string(text: &str) -> String {
    let mut quoted = serde_json::Value::from(text).to_string();
    for special in ['&', '<', '>', '\u{2028}', '\u{2029}'] {
        if quoted.contains(special) {
            quoted = quoted.replace(special, &format!("\\u{:04x}", u32::from(special)));
        }
    }
    quoted
}

/// Where `text` lies in `source`. Text with escapes is a copy, and has no known place.
pub fn span_of(source: &[u8], text: &str) -> Range<usize> {
    let start = text.as_ptr().addr().wrapping_sub(source.as_ptr().addr());
    if start < source.len() {
        start..start + text.len()
    } else {
        0..0
    }
}

impl<'a> Json<'a> {
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The members of an object, or of every object in an array.
    pub fn members(&self) -> Vec<&Member<'a>> {
        match self {
            Self::Object(members) => members.iter().collect(),
            Self::Array(items) => items.iter().flat_map(Self::members).collect(),
            _ => Vec::new(),
        }
    }

    /// The last member of that name, in any case, as Go's decoders find it.
    pub fn get(&self, name: &str) -> Option<&Self> {
        self.members()
            .into_iter()
            .rfind(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    }

    /// The member of that name, if it is a string.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    /// The member of that name: empty if it is absent, and `None` if it is anything but a list of strings.
    pub fn texts(&self, name: &str) -> Option<Vec<String>> {
        match self.get(name) {
            None => Some(Vec::new()),
            Some(Self::Array(items)) => items
                .iter()
                .map(|item| item.as_str().map(str::to_owned))
                .collect(),
            Some(_) => None,
        }
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json<'de>, E> {
        Ok(Json::Number(value as f64))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json<'de>, E> {
        Ok(Json::Number(value as f64))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json<'de>, E> {
        Ok(Json::Number(value))
    }

    fn visit_borrowed_str<E>(self, value: &'de str) -> Result<Json<'de>, E> {
        Ok(Json::String(Cow::Borrowed(value)))
    }

    fn visit_str<E>(self, value: &str) -> Result<Json<'de>, E> {
        Ok(Json::String(Cow::Owned(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Json<'de>, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Json::Array)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Json<'de>, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = access.next_entry()? {
            let Json::String(key) = key else {
                return Err(A::Error::custom("a key must be a string"));
            };
            members.push((key, value));
        }
        Ok(Json::Object(members))
    }
}
