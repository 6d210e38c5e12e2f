//! What a module lock pins a package by.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::package_hash::PackageHash;

/// It is the same on every machine, which the files of a git checkout are not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ContentId {
    /// A full commit id, in lower case.
    Commit(String),
    /// The `h1:` of a package that does not come from git.
    Hash(PackageHash),
}

impl ContentId {
    pub fn parse_commit(text: &str) -> Option<Self> {
        let is_full_id =
            matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_full_id.then(|| Self::Commit(text.to_ascii_lowercase()))
    }

    pub fn parse_hash(text: &str) -> Option<Self> {
        use base64::Engine;
        let encoded = text.strip_prefix("h1:")?;
        let digest = base64::engine::general_purpose::STANDARD.decode(encoded);
        let hash = PackageHash::parse(text).filter(|_| digest.is_ok_and(|bytes| bytes.len() == 32));
        hash.map(Self::Hash)
    }

    pub fn commit(&self) -> Option<&str> {
        match self {
            Self::Commit(id) => Some(id),
            Self::Hash(_) => None,
        }
    }
}

impl fmt::Display for ContentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Commit(id) => write!(f, "commit {id}"),
            Self::Hash(hash) => hash.fmt(f),
        }
    }
}
