//! The names of a package's entries: bytes with forward slashes, since git and archives allow more
//! than UTF-8.

use std::borrow::Cow;
use std::path::Path;

use super::error::{EntryFault, PackageError};
use crate::model::slash_path;
use crate::os;

pub fn native_path(name: &[u8]) -> Cow<'_, Path> {
    os::path_of(Cow::Borrowed(name))
}

/// The name that `path` has in a package whose top is `folder`.
pub fn of_path(path: &Path, folder: &Path) -> Vec<u8> {
    let relative = path.strip_prefix(folder).unwrap_or(path);
    let parts: Vec<_> = relative
        .iter()
        .map(|part| part.as_encoded_bytes())
        .collect();
    parts.join(&b'/')
}

/// The name of the folder that holds the entry `name`.
pub fn parent_of(name: &[u8]) -> &[u8] {
    &name[..name.iter().rposition(|&byte| byte == b'/').unwrap_or(0)]
}

/// What the names of all entries below `folder` start with.
pub fn prefix_of(folder: &[u8]) -> Vec<u8> {
    match folder {
        [] => Vec::new(),
        _ => [folder, b"/"].concat(),
    }
}

/// Checks a name as an archive spells it, and drops its empty and `.` parts.
///
/// An absolute name lands inside the package, as it does with the engines.
pub fn normalise(written: &[u8]) -> Result<Vec<u8>, PackageError> {
    // The engines refuse `..` between backslashes on every system.
    let mut any_parts = written.split(|byte| b"/\\".contains(byte));
    if any_parts.any(|part| part == b"..") {
        return Err(PackageError::unsafe_entry(written, EntryFault::Escapes));
    }
    let is_separator = |byte: &u8| *byte == b'/' || (os::IS_WINDOWS && *byte == b'\\');
    let parts: Vec<&[u8]> = written
        .split(is_separator)
        .filter(|part| !matches!(*part, b"" | b"."))
        .collect();
    let is_valid = |part: &&[u8]| slash_path::is_plain_name(&String::from_utf8_lossy(part));
    if !parts.iter().all(is_valid) {
        return Err(PackageError::unsafe_entry(written, EntryFault::InvalidName));
    }
    Ok(parts.join(&b'/'))
}
