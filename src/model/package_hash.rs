//! The two hash schemes of the dependency lock file.

use std::fmt;

use base64::Engine as _;
use serde::{Deserialize, Serialize};

use super::digest::{Digest, Hasher};

/// `scheme:value`. Unknown schemes are carried along but never match anything.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PackageHash(String);

impl PackageHash {
    pub fn parse(text: &str) -> Option<Self> {
        text.find(':')
            .is_some_and(|colon| colon > 0)
            .then(|| Self(text.to_owned()))
    }

    /// `zh:`, the digest of the zip itself.
    pub fn of_zip(digest: Digest) -> Self {
        Self(format!("zh:{digest}"))
    }

    /// `h1:`, over named files in any order.
    pub fn of_files<'a>(files: impl IntoIterator<Item = (&'a str, Digest)>) -> Self {
        let mut files: Vec<_> = files.into_iter().collect();
        files.sort();
        let mut hasher = Hasher::default();
        for (name, digest) in files {
            hasher.update(format!("{digest}  {name}\n").as_bytes());
        }
        Self(format!(
            "h1:{}",
            base64::engine::general_purpose::STANDARD.encode(hasher.finish().0)
        ))
    }

    pub fn is_h1(&self) -> bool {
        self.0.starts_with("h1:")
    }

    pub fn is_known_scheme(&self) -> bool {
        self.is_h1() || self.0.starts_with("zh:")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PackageHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn h1_equals_terraforms() {
        let files = [
            ("terraform-provider-demo", "hello\n"),
            ("LICENSE", "MIT\n"),
            ("docs/a.md", "a\n"),
        ];
        let hash =
            PackageHash::of_files(files.map(|(name, text)| (name, Digest::of(text.as_bytes()))));
        assert_eq!(
            hash.as_str(),
            "h1:WzWi0GEIAdIEF8cQOrCKQcG1bd8/UtJkAxriD9BFLBo="
        );
    }
}
