//! An address that may hold a password, a key or a signature.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{redact, secret_spans};

/// It prints and serialises masked, so the whole text can leave only through [`Self::expose`].
///
/// Equality and `Hash` see the whole text: two logins are two addresses within a run.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SecretUrl(String);

impl SecretUrl {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// For the request, the child process or the manifest that needs the real address.
    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn has_secret(&self) -> bool {
        self.to_string() != self.0
    }

    /// Whether two addresses that are masked alike may name different things, as with `?v=1` and `?v=2`.
    pub fn masks_more_than_credentials(&self) -> bool {
        secret_spans::masks_more_than_credentials(&self.0)
    }

    /// Removes this address's own secrets, raw or percent-encoded, from what a child printed.
    pub fn scrub(&self, text: &str) -> String {
        redact::scrub(&self.0, text)
    }
}

impl From<&url::Url> for SecretUrl {
    fn from(url: &url::Url) -> Self {
        Self::new(url.as_str())
    }
}

impl fmt::Display for SecretUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&redact::address(&self.0))
    }
}

impl fmt::Debug for SecretUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), f)
    }
}

impl Serialize for SecretUrl {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_string().serialize(serializer)
    }
}
