//! Registry host names, folded so that every spelling of one host is equal.

use std::fmt;

use idna::uts46::{AsciiDenyList, DnsLength, Hyphens, Uts46};
use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnose, Diagnostic};

/// Messages leave these out of an address.
pub(super) const PUBLIC_REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

/// In punycode, with its port unless that is 443. Lock files sort by this form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Host(String);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HostError {
    #[error("the host {0:?} must be written in Unicode, not in punycode")]
    Punycode(String),
    #[error("{0:?} is not a valid host name")]
    Invalid(String),
}

impl Diagnose for HostError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(
            "Invalid host name",
            format_args!("The host cannot be used: {self}."),
        )
        .hint("write it as NAME or NAME:PORT")
    }
}

impl Host {
    /// Parses a host as written in a configuration, where punycode is refused.
    pub fn parse(text: &str) -> Result<Self, HostError> {
        if text.split('.').any(|label| label.starts_with("xn--")) {
            return Err(HostError::Punycode(text.to_owned()));
        }
        Self::parse_any_form(text)
    }

    pub fn parse_any_form(text: &str) -> Result<Self, HostError> {
        let invalid = || HostError::Invalid(text.to_owned());
        let (name, port) = match text.split_once(':') {
            Some((name, port)) => (name, port.parse::<u16>().map_err(|_| invalid())?),
            None => (text, 443),
        };
        let name = to_ascii(name).ok_or_else(invalid)?;
        let labels = name.strip_suffix('.').unwrap_or(&name);
        if labels.split('.').any(str::is_empty) {
            return Err(invalid());
        }
        match port {
            443 => Ok(Self(name)),
            _ => Ok(Self(format!("{name}:{port}"))),
        }
    }

    /// For names that are already folded.
    pub fn known(name: &'static str) -> Self {
        Self(name.to_owned())
    }

    pub fn ascii(&self) -> &str {
        &self.0
    }
}

fn to_ascii(name: &str) -> Option<String> {
    let folded = Uts46::new().to_ascii(
        name.as_bytes(),
        AsciiDenyList::STD3,
        Hyphens::CheckFirstLast,
        DnsLength::Ignore,
    );
    folded.ok().map(String::from)
}

/// Folds a provider's namespace, type or local name like one DNS label in Unicode form.
pub fn fold_label(text: &str) -> Option<String> {
    if text.is_empty() || text.contains("--") {
        return None;
    }
    let ascii = to_ascii(text).filter(|ascii| !ascii.is_empty() && !ascii.contains('.'))?;
    let folded = if text.is_ascii() {
        ascii
    } else {
        idna::domain_to_unicode(&ascii).0
    };
    // Folding can bring two dashes together, and a lock file with such a name could not be read back.
    (!folded.contains("--")).then_some(folded)
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.contains("xn--") {
            return f.write_str(&self.0);
        }
        let (name, port) = self.0.split_at(self.0.find(':').unwrap_or(self.0.len()));
        write!(f, "{}{port}", idna::domain_to_unicode(name).0)
    }
}
