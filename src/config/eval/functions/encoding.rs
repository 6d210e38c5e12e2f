//! JSON, base64, URL escaping and digests.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use md5::{Digest, Md5};
use ring::digest::{Algorithm, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512};

use super::call::{Call, Function};
use crate::config::eval::convert::{number, string, to_text};
use crate::config::eval::error::{Result, invalid, unsupported};
use crate::format::json::go_string;
use crate::model::url_query;
use crate::model::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("base64decode", 1..=1, base64_decode),
    ("base64encode", 1..=1, |call| {
        Ok(string(STANDARD.encode(call.text(0)?)))
    }),
    ("base64sha256", 1..=1, |call| {
        Ok(string(STANDARD.encode(digest(&SHA256, call.text(0)?))))
    }),
    ("base64sha512", 1..=1, |call| {
        Ok(string(STANDARD.encode(digest(&SHA512, call.text(0)?))))
    }),
    ("jsondecode", 1..=1, json_decode),
    ("jsonencode", 1..=1, |call| {
        json_text(call.value(0)).map(string)
    }),
    ("md5", 1..=1, |call| {
        Ok(string(hex::encode(Md5::digest(call.text(0)?))))
    }),
    ("sha1", 1..=1, |call| {
        Ok(hex_digest(&SHA1_FOR_LEGACY_USE_ONLY, call.text(0)?))
    }),
    ("sha256", 1..=1, |call| {
        Ok(hex_digest(&SHA256, call.text(0)?))
    }),
    ("sha512", 1..=1, |call| {
        Ok(hex_digest(&SHA512, call.text(0)?))
    }),
    ("urlencode", 1..=1, |call| {
        Ok(string(url_query::encode(&call.text(0)?)))
    }),
];

fn digest(algorithm: &'static Algorithm, data: impl AsRef<[u8]>) -> ring::digest::Digest {
    ring::digest::digest(algorithm, data.as_ref())
}

pub(super) fn hex_digest(algorithm: &'static Algorithm, data: impl AsRef<[u8]>) -> Value {
    string(hex::encode(digest(algorithm, data)))
}

fn base64_decode(call: &Call<'_>) -> Result<Value> {
    // Go skips line breaks and ignores the unused bits of the last character.
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let bytes = LENIENT
        .decode(call.text(0)?.replace(['\r', '\n'], ""))
        .map_err(|_| invalid("the text is not base64"))?;
    String::from_utf8(bytes)
        .map(string)
        .map_err(|_| invalid("the decoded bytes are not UTF-8"))
}

fn json_decode(call: &Call<'_>) -> Result<Value> {
    match serde_json::from_str(&call.text(0)?) {
        Ok(json) => {
            let value = Value::from_json(&json);
            check_numbers(&value).map(|()| value)
        }
        Err(error)
            if ["recursion limit", "out of range"]
                .iter()
                .any(|limit| error.to_string().contains(limit)) =>
        {
            Err(unsupported(format!("jsondecode of this text ({error})")))
        }
        Err(error) => Err(invalid(error.to_string())),
    }
}

fn check_numbers(value: &Value) -> Result<()> {
    match value {
        Value::Number(found) => number(*found).map(drop),
        Value::List(items) => items.iter().try_for_each(check_numbers),
        Value::Object(members) => members.values().try_for_each(check_numbers),
        Value::Null | Value::Bool(_) | Value::String(_) => Ok(()),
    }
}

/// JSON as Terraform writes it: sorted keys, no exponents, and HTML's special characters escaped.
pub(super) fn json_text(value: &Value) -> Result<String> {
    Ok(match value {
        Value::Null => "null".to_owned(),
        Value::Bool(_) | Value::Number(_) => to_text(value)?,
        Value::String(text) => go_string(text),
        Value::List(items) => format!(
            "[{}]",
            items
                .iter()
                .map(json_text)
                .collect::<Result<Vec<_>>>()?
                .join(",")
        ),
        Value::Object(members) => {
            let pairs = members
                .iter()
                .map(|(key, member)| Ok(format!("{}:{}", go_string(key), json_text(member)?)));
            format!("{{{}}}", pairs.collect::<Result<Vec<_>>>()?.join(","))
        }
    })
}
