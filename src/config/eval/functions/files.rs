//! Functions over paths and files. Paths follow Unix rules, and files are read through the scope.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::{Digest, Md5};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA512};

use super::call::{Call, Function};
use super::encoding::hex_digest;
use crate::config::eval::convert::{string, to_text};
use crate::config::eval::error::{Result, invalid};
use crate::config::eval::expression::Evaluator;
use crate::config::eval::parse;
use crate::model::slash_path::{self, clean};
use crate::model::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    ("abspath", 1..=1, absolute_path),
    ("basename", 1..=1, |call| {
        Ok(string(base_name(&call.text(0)?)))
    }),
    ("dirname", 1..=1, |call| {
        Ok(string(clean(call.text(0)?.trim_end_matches(|c| c != '/'))))
    }),
    ("file", 1..=1, |call| read_text(call).map(string)),
    ("filebase64", 1..=1, |call| {
        Ok(string(STANDARD.encode(read(call)?)))
    }),
    ("fileexists", 1..=1, |call| {
        Ok(Value::Bool(try_read(call)?.is_some()))
    }),
    ("filemd5", 1..=1, |call| {
        Ok(string(hex::encode(Md5::digest(read(call)?))))
    }),
    ("filesha1", 1..=1, |call| {
        Ok(hex_digest(&SHA1_FOR_LEGACY_USE_ONLY, read(call)?))
    }),
    ("filesha256", 1..=1, |call| {
        Ok(hex_digest(&SHA256, read(call)?))
    }),
    ("filesha512", 1..=1, |call| {
        Ok(hex_digest(&SHA512, read(call)?))
    }),
    ("templatefile", 2..=2, template_file),
];

fn try_read(call: &Call<'_>) -> Result<Option<Vec<u8>>> {
    let bytes = call.caller.scope.read_file(&call.text(0)?)?;
    call.caller
        .budget
        .spend(bytes.as_ref().map_or(0, Vec::len))?;
    Ok(bytes)
}

fn read(call: &Call<'_>) -> Result<Vec<u8>> {
    let path = call.text(0)?;
    try_read(call)?.ok_or_else(|| invalid(format!("no file exists at {path:?}")))
}

fn read_text(call: &Call<'_>) -> Result<String> {
    let path = call.text(0)?;
    String::from_utf8(read(call)?).map_err(|_| invalid(format!("{path:?} is not UTF-8")))
}

fn template_file(call: &Call<'_>) -> Result<Value> {
    let parsed = parse::template(&read_text(call)?)?;
    let mut evaluator = Evaluator::new(&parsed.source, call.caller.scope, call.caller.budget);
    evaluator.in_template_file = true;
    evaluator.bindings.extend(call.object(1)?.clone());
    evaluator.bare_template(&parsed.tree)
}

fn absolute_path(call: &Call<'_>) -> Result<Value> {
    let path = slash_path::from_native(call.text(0)?.as_ref());
    if slash_path::is_rooted(&path) {
        return Ok(string(clean(&path)));
    }
    let working_directory = to_text(&call.caller.scope.lookup("path", "cwd")?)?;
    Ok(string(clean(&format!("{working_directory}/{path}"))))
}

fn base_name(path: &str) -> &str {
    path.rsplit('/')
        .find(|part| !part.is_empty())
        .unwrap_or(if path.is_empty() { "." } else { "/" })
}
