//! Provider addresses, patterns over them, and platforms.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnose, Diagnostic};
use super::host::{Host, HostError, PUBLIC_REGISTRIES, fold_label};

/// The field order is the lock file's sort order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ProviderAddress {
    pub host: Host,
    pub namespace: String,
    pub name: String,
}

/// Why a provider's address, or a pattern of addresses, is invalid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error(transparent)]
    Host(#[from] HostError),
    #[error("it must have the form [HOST/][NAMESPACE/]TYPE")]
    TooManyParts,
    #[error("{0:?} must be letters and digits, with single dashes between them")]
    InvalidPart(String),
    #[error("the namespace {0:?} holds `_`, which only Terraform 1.16 and later allow")]
    UnderscoreInNamespace(String),
    #[error("the type {0:?} must not start with \"terraform-\"")]
    ReservedPrefix(String),
    #[error("the pattern {0:?} must have the form [HOST/]NAMESPACE/TYPE")]
    MalformedPattern(String),
    #[error("in the pattern {0:?}, only * may follow a *")]
    NameAfterWildcard(String),
}

impl Diagnose for AddressError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(
            "Invalid provider address",
            format_args!("The address is invalid: {self}."),
        )
        .hint("write it as in hashicorp/aws")
    }
}

impl ProviderAddress {
    /// `[HOST/][NAMESPACE/]TYPE`.
    pub fn parse(text: &str, default_host: &Host) -> Result<Self, AddressError> {
        let (host, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [name] => (default_host.clone(), "hashicorp", name),
            [namespace, name] => (default_host.clone(), namespace, name),
            [host, namespace, name] => (Host::parse(host)?, namespace, name),
            _ => return Err(AddressError::TooManyParts),
        };
        let namespace = namespace_part(namespace)?;
        let name = part(name)?;
        if name.starts_with("terraform-") {
            return Err(AddressError::ReservedPrefix(name));
        }
        Ok(Self {
            host,
            namespace,
            name,
        })
    }

    /// What a local name means when the module does not declare it.
    pub fn implied(local_name: &str, default_host: &Host) -> Result<Self, AddressError> {
        let name = part(local_name)?;
        Ok(match name.as_str() {
            "terraform" => Self {
                host: Host::known("terraform.io"),
                namespace: "builtin".to_owned(),
                name,
            },
            _ => Self {
                host: default_host.clone(),
                namespace: "hashicorp".to_owned(),
                name,
            },
        })
    }

    pub fn is_built_in(&self) -> bool {
        self.host.ascii() == "terraform.io" && self.namespace == "builtin"
    }

    /// Without the host where that is a public registry.
    pub fn short(&self) -> String {
        match PUBLIC_REGISTRIES.contains(&self.host.ascii()) {
            true => format!("{}/{}", self.namespace, self.name),
            false => self.to_string(),
        }
    }
}

fn part(text: &str) -> Result<String, AddressError> {
    fold_label(text).ok_or_else(|| AddressError::InvalidPart(text.to_owned()))
}

/// Some engines allow `_` here, so the root's engine has the last word on it.
fn namespace_part(text: &str) -> Result<String, AddressError> {
    let fold = |piece: &str| match piece {
        "" if text.contains('_') => Some(String::new()),
        _ => fold_label(piece),
    };
    let pieces: Option<Vec<_>> = text.split('_').map(fold).collect();
    pieces
        .map(|pieces| pieces.join("_"))
        .ok_or_else(|| AddressError::InvalidPart(text.to_owned()))
}

impl fmt::Display for ProviderAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

/// An `include` or `exclude` entry. `None` is `*`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct ProviderPattern {
    host: Option<Host>,
    namespace: Option<String>,
    name: Option<String>,
}

impl ProviderPattern {
    pub fn parse(text: &str, default_host: &Host) -> Result<Self, AddressError> {
        let (host, namespace, name) = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name] => (Some(default_host.clone()), namespace, name),
            ["*", namespace, name] => (None, namespace, name),
            [host, namespace, name] => (Some(Host::parse(host)?), namespace, name),
            _ => return Err(AddressError::MalformedPattern(text.to_owned())),
        };
        let namespace = (namespace != "*")
            .then(|| namespace_part(namespace))
            .transpose()?;
        let name = (name != "*").then(|| part(name)).transpose()?;
        if (host.is_none() && namespace.is_some()) || (namespace.is_none() && name.is_some()) {
            return Err(AddressError::NameAfterWildcard(text.to_owned()));
        }
        Ok(Self {
            host,
            namespace,
            name,
        })
    }

    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// The host, the namespace and the type.
    pub fn parts(&self) -> [Option<&str>; 3] {
        let host = self.host.as_ref().map(Host::ascii);
        [host, self.namespace.as_deref(), self.name.as_deref()]
    }

    pub fn matches(&self, address: &ProviderAddress) -> bool {
        self.host.as_ref().is_none_or(|host| *host == address.host)
            && self
                .namespace
                .as_ref()
                .is_none_or(|namespace| *namespace == address.namespace)
            && self.name.as_ref().is_none_or(|name| *name == address.name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Platform {
    pub os: String,
    pub arch: String,
}

impl Platform {
    pub fn current() -> Self {
        let os = match std::env::consts::OS {
            "macos" => "darwin",
            other => other,
        };
        let arch = match std::env::consts::ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            "x86" => "386",
            other => other,
        };
        Self {
            os: os.to_owned(),
            arch: arch.to_owned(),
        }
    }

    /// `OS_ARCH`.
    pub fn parse(text: &str) -> Option<Self> {
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let (os, arch) = text
            .split_once('_')
            .filter(|(os, arch)| is_word(os) && is_word(arch))?;
        Some(Self {
            os: os.to_owned(),
            arch: arch.to_owned(),
        })
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.os, self.arch)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<String, AddressError> {
        ProviderAddress::parse(text, &Host::known("registry.terraform.io"))
            .map(|address| address.to_string())
    }

    #[test]
    fn addresses_fold() {
        assert_eq!(parse("aws").unwrap(), "registry.terraform.io/hashicorp/aws");
        assert_eq!(parse("Bücher.test:443/Ä/ß").unwrap(), "bücher.test/ä/ß");
        assert_eq!(
            parse("corp.test.:8443/1a/b-c").unwrap(),
            "corp.test.:8443/1a/b-c"
        );
    }

    #[test]
    fn malformed_addresses_are_refused() {
        for text in [
            "",
            "a/",
            "a/b_c",
            "a/b--c",
            "-/a",
            "a/terraform-b",
            "a/b/c/d",
            "xn--bcher-kva.test/a/b",
            "../a/b",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
