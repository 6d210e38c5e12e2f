//! Checksum lists, and the `?checksum=` of a module archive.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use md5::Digest as _;
use serde::Serialize;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::digest::Digest;
use crate::model::file_error::{FileError, IoContext};

#[derive(Clone, Debug, thiserror::Error)]
pub enum ChecksumError {
    #[error("The download's checksum is {found}, but it should be {expected}.")]
    Mismatch { expected: String, found: String },
    #[error(transparent)]
    File(#[from] FileError),
}

impl Diagnose for ChecksumError {
    fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::File(cause) => cause.diagnostic(),
            Self::Mismatch { .. } => Diagnostic::error("Checksum mismatch", self).hint(
                "run again; if it stays so, the file was changed after its checksum was published, \
                 and should not be trusted",
            ),
        }
    }
}

/// What `sha256sum` prints: each line's fields.
pub struct ChecksumFile(Vec<Vec<String>>);

impl ChecksumFile {
    pub fn parse(text: &[u8]) -> Self {
        let text = String::from_utf8_lossy(text);
        let fields = |line: &str| line.split_whitespace().map(str::to_owned).collect();
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        Self(lines.map(fields).collect())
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
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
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

    pub fn check(&self, path: &Path) -> Result<(), ChecksumError> {
        let found = match self.0.len() {
            16 => md5_of(path)?,
            20 => sha_of(path, &ring::digest::SHA1_FOR_LEGACY_USE_ONLY)?,
            32 => sha_of(path, &ring::digest::SHA256)?,
            _ => sha_of(path, &ring::digest::SHA512)?,
        };
        if found != self.0 {
            return Err(mismatch(&hex::encode(&self.0), &hex::encode(found)));
        }
        Ok(())
    }
}

pub fn mismatch(expected: &str, found: &str) -> ChecksumError {
    ChecksumError::Mismatch {
        expected: expected.to_owned(),
        found: found.to_owned(),
    }
}

fn md5_of(path: &Path) -> Result<Vec<u8>, FileError> {
    let mut hasher = md5::Md5::new();
    read_in_chunks(path, |chunk| hasher.update(chunk))?;
    Ok(hasher.finalize().to_vec())
}

fn sha_of(path: &Path, algorithm: &'static ring::digest::Algorithm) -> Result<Vec<u8>, FileError> {
    let mut hasher = ring::digest::Context::new(algorithm);
    read_in_chunks(path, |chunk| hasher.update(chunk))?;
    Ok(hasher.finish().as_ref().to_vec())
}

fn read_in_chunks(path: &Path, mut consume: impl FnMut(&[u8])) -> Result<(), FileError> {
    let mut file = File::open(path).context("read", path)?;
    let mut chunk = vec![0; 128 << 10];
    while let count @ 1.. = file.read(&mut chunk).context("read", path)? {
        consume(&chunk[..count]);
    }
    Ok(())
}
