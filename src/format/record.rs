//! The envelope of tfinit's own files: a line with the format and its version, a CRC-32, and a postcard value.

use serde::Serialize;
use serde::de::DeserializeOwned;

#[derive(Clone, Copy)]
pub struct Format(&'static [u8]);

impl Format {
    pub const ACTION: Self = Self(b"tfinit action 1\n");
    pub const ORDERED_PACKAGE: Self = Self(b"tfinit ordered package 1\n");
    pub const PACKAGE: Self = Self(b"tfinit package 1\n");
    pub const PLACED_MODULES: Self = Self(b"tfinit placed modules 1\n");
    pub const PACK: Self = Self(b"tfinit pack 1\n");
    pub const SPARSE_MARKER: Self = Self(b"tfinit sparse 1\n");
    pub const STAMP: Self = Self(b"tfinit stamp 2\n");
    /// Only ever read.
    pub const STAMP_1: Self = Self(b"tfinit stamp 1\n");

    /// Whether `bytes` are of this format in another version, as opposed to damaged.
    pub fn is_other_version(self, bytes: &[u8]) -> bool {
        let name = &self.0[..=self.0.iter().rposition(|&byte| byte == b' ').unwrap_or(0)];
        bytes.starts_with(name) && !bytes.starts_with(self.0) && bytes.len() > self.0.len()
    }
}

pub fn encode(format: Format, value: &impl Serialize) -> Vec<u8> {
    let payload = postcard::to_stdvec(value)
        .expect("records hold only text, numbers and collections of known length");
    [format.0, &crc32fast::hash(&payload).to_le_bytes(), &payload].concat()
}

/// `None` for another format or version, and for any damage.
pub fn decode<T: DeserializeOwned>(format: Format, bytes: &[u8]) -> Option<T> {
    let (checksum, payload) = bytes.strip_prefix(format.0)?.split_first_chunk()?;
    (u32::from_le_bytes(*checksum) == crc32fast::hash(payload))
        .then(|| postcard::from_bytes(payload).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cut_and_every_flipped_bit_is_noticed() {
        let bytes = encode(Format::STAMP, &("text", 7_u64));
        assert_eq!(
            decode(Format::STAMP, &bytes),
            Some(("text".to_owned(), 7_u64))
        );
        for index in 0..bytes.len() {
            let mut flipped = bytes.clone();
            flipped[index] ^= 1;
            assert_eq!(decode::<(String, u64)>(Format::STAMP, &flipped), None);
            assert_eq!(
                decode::<(String, u64)>(Format::STAMP, &bytes[..index]),
                None
            );
        }
    }
}
