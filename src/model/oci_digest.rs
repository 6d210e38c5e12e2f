//! The digests by which an OCI registry names manifests and layers.

use std::{fmt, io};

use ring::digest::{Algorithm, Context, SHA256, SHA384, SHA512};
use serde::{Deserialize, Serialize};

use super::digest::Digest;

/// `ALGORITHM:HEX`. It is valid, and so safe in a URL's path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct OciDigest(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a digest must be sha256:, sha384: or sha512: and the whole hash in lower-case hex")]
pub struct InvalidDigest;

fn algorithm_named(name: &str) -> Option<&'static Algorithm> {
    match name {
        "sha256" => Some(&SHA256),
        "sha384" => Some(&SHA384),
        "sha512" => Some(&SHA512),
        _ => None,
    }
}

impl TryFrom<String> for OciDigest {
    type Error = InvalidDigest;

    fn try_from(text: String) -> Result<Self, InvalidDigest> {
        let (name, hex) = text.split_once(':').ok_or(InvalidDigest)?;
        let length = algorithm_named(name).ok_or(InvalidDigest)?.output_len() * 2;
        let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        match hex.len() == length && hex.bytes().all(is_digit) {
            true => Ok(Self(text)),
            false => Err(InvalidDigest),
        }
    }
}

impl OciDigest {
    /// `None` for another algorithm.
    pub fn sha256(&self) -> Option<Digest> {
        Digest::from_hex(self.0.strip_prefix("sha256:")?)
    }

    /// The digest of `content` by the same algorithm.
    pub fn of_same_kind(&self, mut content: impl io::Read) -> io::Result<Self> {
        let name = self.0.split(':').next().unwrap_or_default();
        let mut hasher = Context::new(algorithm_named(name).unwrap_or(&SHA256));
        let mut buffer = vec![0; 64 << 10];
        loop {
            match content.read(&mut buffer)? {
                0 => return Ok(Self(format!("{name}:{}", hex::encode(hasher.finish())))),
                count => hasher.update(&buffer[..count]),
            }
        }
    }

    /// With twelve digits, for a table.
    pub fn short(&self) -> &str {
        &self.0[.."sha256:".len() + 12]
    }
}

impl fmt::Display for OciDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
