//! Checksum lists, and the `?checksum=` of a module archive.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use md5::Digest as _;
use serde::Serialize;

use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::Digest;
use crate::model::file_error::IoContext;

/// What `sha256sum` prints: each line's fields.
pub struct ChecksumFile(Vec<Vec<String>>);

impl ChecksumFile {
    pub fn parse(text: &[u8]) -> Self {
        let lines = String::from_utf8_lossy(text);
        Self(
            lines
                .lines()
                .map(|line| line.split_whitespace().map(str::to_owned).collect())
                .filter(|fields: &Vec<_>| !fields.is_empty())
                .collect(),
        )
    }

    pub fn digest_of(&self, filename: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|fields| fields.get(1).is_some_and(|name| name == filename))
            .map(|fields| fields[0].as_str())
    }

    /// `None` unless every line is a SHA-256 and a name.
    pub fn all_sha256(&self) -> Option<Vec<Digest>> {
        self.0
            .iter()
            .map(|fields| Digest::from_hex(&fields[0]).filter(|_| fields.len() == 2))
            .collect()
    }

    /// Looser than a registry's list: names may have a folder or `*`, and a lone digest needs none.
    pub fn checksum_for(&self, filename: &str) -> Option<Checksum> {
        let is_named =
            |name: &str| name.trim_matches(['*', '(', ')']).rsplit('/').next() == Some(filename);
        self.0.iter().find_map(|fields| match &fields[..] {
            [digest] => Checksum::parse(digest),
            [digest, name] | [_, name, _, digest] if is_named(name) => Checksum::parse(digest),
            _ => None,
        })
    }
}

/// The algorithm follows from the length.
#[derive(Clone, Serialize)]
pub struct Checksum(Vec<u8>);

impl Checksum {
    /// `TYPE:HEX` or bare hex.
    pub fn parse(text: &str) -> Option<Self> {
        let (named, digits) = text
            .split_once(':')
            .map_or((None, text), |(name, digits)| (Some(name), digits));
        let bytes = hex::decode(digits).ok()?;
        let (_, algorithm) = [(16, "md5"), (20, "sha1"), (32, "sha256"), (64, "sha512")]
            .into_iter()
            .find(|(length, _)| *length == bytes.len())?;
        named
            .is_none_or(|named| named.eq_ignore_ascii_case(algorithm))
            .then_some(Self(bytes))
    }

    pub fn check(&self, path: &Path) -> Result<()> {
        let algorithm = match self.0.len() {
            16 => None,
            20 => Some(&ring::digest::SHA1_FOR_LEGACY_USE_ONLY),
            32 => Some(&ring::digest::SHA256),
            _ => Some(&ring::digest::SHA512),
        };
        let (mut sha, mut md5) = (algorithm.map(ring::digest::Context::new), md5::Md5::new());
        let (mut file, mut chunk) = (File::open(path).context("read", path)?, vec![0; 128 << 10]);
        while let count @ 1.. = file.read(&mut chunk).context("read", path)? {
            match &mut sha {
                Some(sha) => sha.update(&chunk[..count]),
                None => md5.update(&chunk[..count]),
            }
        }
        let found = sha.map_or_else(
            || md5.finalize().to_vec(),
            |sha| sha.finish().as_ref().to_vec(),
        );
        if found == self.0 {
            Ok(())
        } else {
            Err(mismatch(&hex::encode(&self.0), &hex::encode(found)))
        }
    }
}

pub fn mismatch(expected: &str, found: &str) -> Diagnostic {
    Diagnostic::error("Checksum mismatch", format!("The download's checksum is {found}, but it should be {expected}."))
        .hint("run again; if it stays so, the file was changed after its checksum was published, and should not be trusted")
}
