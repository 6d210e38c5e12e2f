//! Recognises a `path.module` that goes straight into a function that reads files, and finds what it reads.

use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memmem;
use unicode_normalization::UnicodeNormalization;

/// Each reads what its first argument names, and gives no path away.
const READING_FUNCTIONS: [&str; 11] = [
    "file",
    "filebase64",
    "filebase64sha256",
    "filebase64sha512",
    "fileexists",
    "filemd5",
    "fileset",
    "filesha1",
    "filesha256",
    "filesha512",
    "templatefile",
];

/// What one `path.module` is read as.
pub(super) struct PathRead {
    /// From the module's folder, which is the empty path.
    pub paths: Vec<String>,
    pub is_computed: bool,
    /// The text after `path.module` that `paths` accounts for.
    pub literal: Range<usize>,
}

impl PathRead {
    /// `reference` is the span of a `path.module`. `None` unless it stands as in `F(path.module` or
    /// `F("${path.module}/LITERAL`, where `F` is a reading function.
    pub fn at(text: &[u8], reference: Range<usize>, names: &BTreeSet<usize>) -> Option<Self> {
        let before = text[..reference.start].trim_ascii_end();
        let after = text[reference.end..].trim_ascii_start();
        let (before, literal, is_computed, after) = match before.strip_suffix(b"\"${") {
            Some(before) => {
                let rest = after.strip_prefix(b"}")?;
                let length = rest.iter().position(|byte| b"\"\\$%".contains(byte))?;
                let start = text.len() - rest.len();
                // An escape is taken for a computed part.
                let is_computed = rest[length] != b'"';
                (
                    before,
                    start..start + length,
                    is_computed,
                    &rest[length + 1..],
                )
            }
            None => (before, 0..0, false, after),
        };
        let function = function_called(before, names)?;
        let after = after.trim_ascii_start();
        if !is_computed && !matches!(after.first(), Some(b',' | b')')) {
            return None;
        }

        // The engines hold all text in this normal form.
        let written: String = std::str::from_utf8(&text[literal.clone()])
            .ok()?
            .nfc()
            .collect();
        let path = match written.strip_prefix('/') {
            Some(path) => path,
            None if written.is_empty() && !is_computed => "",
            None => return None,
        };
        let mut read = Self {
            paths: vec![path.to_owned()],
            is_computed,
            literal,
        };
        if is_computed {
            let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
            read.paths = vec![folder.to_owned(), String::new()];
            // What follows the last slash is only the start of a name, and may be `..`.
            let slash = memchr::memrchr(b'/', &text[read.literal.clone()]);
            read.literal.end = read.literal.start + slash.unwrap_or(0);
        } else if function == "fileset" && !is_plain_pattern(after) {
            read.paths.push(String::new());
            read.is_computed = true;
        }
        Some(read)
    }
}

/// The reading function whose arguments begin where `before` ends.
///
/// `names` tells a call from a heredoc's text, from a comment, and from a provider's function of the same name.
fn function_called(before: &[u8], names: &BTreeSet<usize>) -> Option<&'static str> {
    let call = before.trim_ascii_end().strip_suffix(b"(")?.trim_ascii_end();
    READING_FUNCTIONS.into_iter().find(|function| {
        let rest = call.strip_suffix(function.as_bytes());
        rest.is_some_and(|rest| names.contains(&rest.len()))
    })
}

/// Whether `rest` starts with a second argument that is literal and stays below the first.
fn is_plain_pattern(rest: &[u8]) -> bool {
    let pattern = || {
        let rest = rest
            .strip_prefix(b",")?
            .trim_ascii_start()
            .strip_prefix(b"\"")?;
        let length = rest.iter().position(|byte| b"\"\\$%".contains(byte))?;
        (rest[length] == b'"').then_some(&rest[..length])
    };
    pattern().is_some_and(|pattern| memmem::find(pattern, b"..").is_none())
}
