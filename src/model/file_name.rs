//! File names as text, also those that are not UTF-8.
//!
//! Each stray byte becomes a character at the very end of Unicode's private use area, so the text leads back to the
//! same file.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

use crate::os;

const ESCAPE_BASE: u32 = 0x10_ff00;

fn escaped_byte(character: char) -> Option<u8> {
    let byte = u8::try_from(u32::from(character).checked_sub(ESCAPE_BASE)?).ok()?;
    (!byte.is_ascii()).then_some(byte)
}

pub fn to_text(name: &OsStr) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        let stray = chunk.invalid().iter();
        text.extend(stray.filter_map(|&byte| char::from_u32(ESCAPE_BASE + u32::from(byte))));
    }
    text
}

/// The bytes of the name that `text` was made from.
pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match escaped_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(bytes)
}

pub fn to_path(text: &str) -> Cow<'_, Path> {
    os::path_of(to_bytes(text))
}

pub fn is_utf8(text: &str) -> bool {
    text.chars()
        .all(|character| escaped_byte(character).is_none())
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn any_name_leads_back_to_itself() {
        for bytes in [
            &b"main.tf"[..],
            "réseau.tf".as_bytes(),
            b"r\xe9seau.tf",
            b"\xff\xf0\x9f",
        ] {
            let text = to_text(OsStr::from_bytes(bytes));
            assert_eq!(to_path(&text).as_os_str().as_bytes(), bytes);
            assert_eq!(is_utf8(&text), std::str::from_utf8(bytes).is_ok());
        }
    }
}
