//! Bazel's `ActionResult` message, as far as it lists named blobs. Servers that check `ac/` entries expect one.

use crate::model::digest::Digest;

// The numbers of fields in `ActionResult`, `OutputFile` and `Digest`.
const OUTPUT_FILES: u64 = 2;
const PATH: u64 = 1;
const DIGEST: u64 = 2;
const HASH: u64 = 1;
const SIZE: u64 = 2;

// Protobuf's wire types.
const VARINT: u64 = 0;
const BYTES: u64 = 2;

pub fn encode(blobs: &[(&str, Digest, u64)]) -> Vec<u8> {
    let file = |&(name, digest, size): &(&str, Digest, u64)| {
        let digest = [
            field(HASH, digest.to_string().as_bytes()),
            varint(SIZE << 3 | VARINT),
            varint(size),
        ]
        .concat();
        field(
            OUTPUT_FILES,
            &[field(PATH, name.as_bytes()), field(DIGEST, &digest)].concat(),
        )
    };
    blobs.iter().flat_map(file).collect()
}

/// The digest of the blob of that name. `None` for a damaged message.
pub fn blob(message: &[u8], name: &str) -> Option<Digest> {
    let first = |message, number| fields(message, number)?.first().copied();
    let file = fields(message, OUTPUT_FILES)?
        .into_iter()
        .find(|file| first(file, PATH) == Some(name.as_bytes()))?;
    Digest::from_hex(std::str::from_utf8(first(first(file, DIGEST)?, HASH)?).ok()?)
}

fn varint(mut number: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

fn field(number: u64, content: &[u8]) -> Vec<u8> {
    [
        &varint(number << 3 | BYTES),
        &varint(content.len() as u64),
        content,
    ]
    .concat()
}

fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let length = bytes.iter().take(10).position(|byte| byte & 0x80 == 0)? + 1;
    Some(
        bytes
            .split_off(..length)?
            .iter()
            .rev()
            .fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)),
    )
}

/// The contents of the length-delimited fields with this number. `None` for a damaged message.
fn fields(mut message: &[u8], number: u64) -> Option<Vec<&[u8]>> {
    let mut found = Vec::new();
    while !message.is_empty() {
        let tag = take_varint(&mut message)?;
        let value = take_varint(&mut message)?;
        match tag & 7 {
            VARINT => {}
            BYTES => {
                let content = message.split_off(..usize::try_from(value).ok()?)?;
                if tag >> 3 == number {
                    found.push(content);
                }
            }
            _ => return None,
        }
    }
    Some(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blobs_are_found_by_name_unless_the_message_is_cut() {
        let (a, b) = (Digest::of(b"a"), Digest::of(b"b"));
        let message = encode(&[("a", a, 300), ("b", b, 1)]);
        assert_eq!(message[..7], [0x12, 74, 0x0a, 1, b'a', 0x12, 69]);
        assert_eq!(
            (
                blob(&message, "a"),
                blob(&message, "b"),
                blob(&message, "c")
            ),
            (Some(a), Some(b), None)
        );
        assert_eq!(blob(&message[..message.len() - 7], "a"), None);
    }
}
