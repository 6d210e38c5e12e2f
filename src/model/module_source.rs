//! Module source addresses and their normal form, which the manifest holds.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::diagnostic::{Diagnose, Diagnostic};
use super::host::Host;
use super::secret_url::SecretUrl;
use super::url_query::{UrlQuery, split_query};
use super::{slash_path, source_shorthand};
use crate::os;

/// It prints masked. The whole text is [`Self::normal_form`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ModuleSource {
    Local(String),
    Registry {
        package: RegistryPackage,
        subdir: String,
    },
    Remote(RemoteSource),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RegistryPackage {
    pub host: Host,
    /// `NAMESPACE/NAME/SYSTEM`.
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RemoteSource {
    pub package: PackageAddress,
    pub subdir: String,
}

/// `[GETTER::]URL[?QUERY]`. It prints masked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PackageAddress {
    pub getter: Getter,
    /// With its query, and without `GETTER::`.
    pub url: SecretUrl,
    /// The `GETTER` as written. Without one, the URL's scheme names the getter.
    prefix: Option<String>,
}

/// The way in which a package is fetched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Getter {
    Git,
    Mercurial,
    Http,
    File,
    S3,
    Gcs,
    Oci,
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("{0:?} is not a local path (./ or ../), a registry address or a remote address")]
    Unrecognised(SecretUrl),
    #[error("the subdirectory {0:?} leads outside its package")]
    SubdirEscapes(String),
    #[error("the password in {0:?} holds a /, ? or #, which must be percent-encoded")]
    UnescapedPassword(SecretUrl),
}

impl Diagnose for AddressError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("Invalid module source", format!("{self}."))
            .hint("correct the source; a local folder starts with ./ or ../")
    }
}

impl ModuleSource {
    pub fn parse(text: &str, default_host: &Host) -> Result<Self, AddressError> {
        if let Some(path) = local_path(text) {
            return Ok(Self::Local(path));
        }
        let (address, subdir) = split_subdir(text)?;
        match RegistryPackage::parse(&address, default_host) {
            Some(package) => Ok(Self::Registry { package, subdir }),
            None => RemoteSource::parse(text).map(Self::Remote),
        }
    }

    /// The package with its ref, masked.
    pub fn without_subdir(&self) -> String {
        match self {
            Self::Local(path) => path.clone(),
            Self::Registry { package, .. } => package.to_string(),
            Self::Remote(remote) => remote.package.to_string(),
        }
    }

    /// Whether another package's source may print the same.
    pub fn masks_more_than_credentials(&self) -> bool {
        matches!(self, Self::Remote(remote) if remote.package.url.masks_more_than_credentials())
    }

    /// Whether both name one package, whatever their subdirectories.
    pub fn has_same_package(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Remote(one), Self::Remote(other)) => one.package == other.package,
            (Self::Registry { package: one, .. }, Self::Registry { package: other, .. }) => {
                one == other
            }
            _ => false,
        }
    }

    /// The spelling that the manifest holds. The engine compares it with its own, byte for byte.
    pub fn normal_form(&self) -> SecretUrl {
        let mark = |subdir: &str| if subdir.is_empty() { "" } else { "//" };
        SecretUrl::new(match self {
            Self::Local(path) => path.clone(),
            Self::Registry { package, subdir } => format!("{package}{}{subdir}", mark(subdir)),
            Self::Remote(RemoteSource { package, subdir }) => {
                let package = package.normal_form();
                let (location, query) = split_query(package.expose());
                format!("{location}{}{subdir}{query}", mark(subdir))
            }
        })
    }
}

impl PackageAddress {
    fn new(prefix: Option<&str>, url: &str) -> Self {
        let name = match prefix {
            Some(prefix) => prefix.to_owned(),
            None => scheme(url).unwrap_or_default().to_ascii_lowercase(),
        };
        let getter = match name.as_str() {
            "git" => Getter::Git,
            "hg" => Getter::Mercurial,
            "http" | "https" => Getter::Http,
            "file" => Getter::File,
            "s3" => Getter::S3,
            "gcs" => Getter::Gcs,
            "oci" => Getter::Oci,
            _ => Getter::Unknown(name),
        };
        Self {
            getter,
            url: SecretUrl::new(url),
            prefix: prefix.map(str::to_owned),
        }
    }

    /// The `ref` of a git address.
    pub fn git_ref(&self) -> Option<String> {
        let (_, mut query) = UrlQuery::split(self.url.expose());
        query.take("ref").filter(|_| self.getter == Getter::Git)
    }

    /// The URL with its `GETTER::` as written.
    pub fn normal_form(&self) -> SecretUrl {
        match &self.prefix {
            Some(prefix) => SecretUrl::new(format!("{prefix}::{}", self.url.expose())),
            None => self.url.clone(),
        }
    }
}

/// The normal form of a local source; `None` for any other kind.
pub fn local_path(text: &str) -> Option<String> {
    ["./", "../", ".\\", "..\\"]
        .iter()
        .any(|start| text.starts_with(start))
        .then(|| {
            let path = slash_path::clean(&text.replace('\\', "/"));
            if path.starts_with("../") {
                path
            } else {
                format!("./{path}")
            }
        })
}

impl RegistryPackage {
    fn parse(address: &str, default_host: &Host) -> Option<Self> {
        let (host, [namespace, name, system]) = match address.split('/').collect::<Vec<_>>()[..] {
            [namespace, name, system] => (default_host.clone(), [namespace, name, system]),
            [host, namespace, name, system] => (Host::parse(host).ok()?, [namespace, name, system]),
            _ => return None,
        };
        let is_name = |text: &str| {
            (1..=64).contains(&text.len())
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
                && text.trim_matches(['-', '_']) == text
        };
        let is_system = is_name(system)
            && system
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        let is_registry =
            host.ascii().contains('.') && !["github.com", "bitbucket.org"].contains(&host.ascii());
        (is_registry && is_name(namespace) && is_name(name) && is_system).then(|| Self {
            host,
            path: format!("{namespace}/{name}/{system}"),
        })
    }
}

impl RemoteSource {
    pub fn parse(text: &str) -> Result<Self, AddressError> {
        let (address, subdir) = split_subdir(text)?;
        let (getter, rest) = split_getter(&address);
        if scheme(rest).is_some() {
            let package = PackageAddress::new(getter, rest);
            return Ok(Self { package, subdir });
        }
        let expanded = source_shorthand::expand(rest)
            .ok_or_else(|| AddressError::Unrecognised(SecretUrl::new(text)))?;
        let (implied_getter, url) = split_getter(&expanded);
        let (url, implied_subdir) = split_subdir(url)?;
        let package = PackageAddress::new(getter.or(implied_getter), &url);
        let subdir = if implied_subdir.is_empty() {
            subdir
        } else {
            slash_path::join(&implied_subdir, &subdir)
        };
        Ok(Self { package, subdir })
    }
}

/// Parts `GETTER::ADDRESS`.
pub fn split_getter(text: &str) -> (Option<&str>, &str) {
    match text.split_once("::") {
        Some((getter, rest))
            if !getter.is_empty() && getter.bytes().all(|byte| byte.is_ascii_alphanumeric()) =>
        {
            (Some(getter), rest)
        }
        _ => (None, text),
    }
}

pub fn scheme(address: &str) -> Option<&str> {
    let (scheme, _) = address.split_once(':')?;
    let is_drive = os::IS_WINDOWS && scheme.len() == 1;
    let well_formed = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    (well_formed && !is_drive).then_some(scheme)
}

/// Whether a password cuts its login short, so that its start passes for a port. No engine can parse that. It is
/// refused while the address is whole, because its parts could no longer be masked.
fn has_broken_login(text: &str) -> bool {
    let Some((_, rest)) = split_query(text).0.split_once("://") else {
        return false;
    };
    let authority = rest.split(['/', '#']).next().unwrap_or(rest);
    let port = authority.rsplit_once(':').map(|(_, port)| port);
    let has_invalid_port = port.is_some_and(|port| !port.bytes().all(|byte| byte.is_ascii_digit()));
    has_invalid_port && !authority.contains(['@', '[']) && text.contains('@')
}

/// The address with its query, and the cleaned subdirectory.
fn split_subdir(text: &str) -> Result<(String, String), AddressError> {
    if has_broken_login(text) {
        return Err(AddressError::UnescapedPassword(SecretUrl::new(text)));
    }
    let (location, query) = split_query(text);
    let start = location.find("://").map_or(0, |at| at + 3);
    let Some(at) = location[start..].find("//").map(|at| start + at) else {
        return Ok((text.to_owned(), String::new()));
    };
    let subdir = match &location[at + 2..] {
        "" => String::new(),
        written => slash_path::clean(written),
    };
    if slash_path::escapes(&subdir) || (os::IS_WINDOWS && subdir.contains(['\\', ':'])) {
        // With `//` in a password, the rest of the password passes for the subdirectory.
        let shown = SecretUrl::new(text).scrub(&subdir);
        return Err(AddressError::SubdirEscapes(shown));
    }
    Ok((format!("{}{query}", &location[..at]), subdir))
}

impl fmt::Display for RegistryPackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.path)
    }
}

impl fmt::Display for PackageAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.normal_form().fmt(f)
    }
}

impl fmt::Display for ModuleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(path) => f.write_str(path),
            _ => self.normal_form().fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normal(text: &str) -> Result<String, AddressError> {
        ModuleSource::parse(text, &Host::known("registry.terraform.io"))
            .map(|source| source.normal_form().expose().to_owned())
    }

    #[test]
    fn each_spelling_has_one_normal_form() {
        for (written, expected) in [
            (".\\a", "./a"),
            ("../", "./.."),
            ("./../x", "../x"),
            ("Acme/Net/aws//", "registry.terraform.io/Acme/Net/aws"),
            ("Reg.Test:443/a/b/c//x/./y/", "reg.test/a/b/c//x/y"),
            ("github.com/o/r/", "git::https://github.com/o/r.git"),
            (
                "github.com/o/r/x//y?ref=a/b",
                "git::https://github.com/o/r.git//x/y?ref=a/b",
            ),
            (
                "github.com/o/r//.?ref=v",
                "git::https://github.com/o/r.git//.?ref=v",
            ),
            (
                "github.com/o/r?ref=v//x",
                "git::https://github.com/o/r.git?ref=v//x",
            ),
            (
                "git@h.test:o/r//x?ref=a/b&depth=1",
                "git::ssh://git@h.test/o/r//x?depth=1&ref=a%2Fb",
            ),
            (
                "bitbucket.org/o/r/x",
                "git::https://bitbucket.org/o/r/x.git",
            ),
            (
                "b.s3.eu-west-2.amazonaws.com/k",
                "s3::https://s3.eu-west-2.amazonaws.com/b/k",
            ),
            (
                "www.googleapis.com/storage/v1/b/k",
                "gcs::https://www.googleapis.com/storage/v1/b/k",
            ),
            (
                "git@h.test:a b/c%20d//e f",
                "git::ssh://git@h.test/a%20b/c%2520d//e f",
            ),
            ("git::https://h.test/a b", "git::https://h.test/a b"),
            ("https://github.com/o/r", "https://github.com/o/r"),
        ] {
            assert_eq!(normal(written).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_remote_source_knows_its_getter_and_prints_masked() {
        let source = RemoteSource::parse("git::https://bob:it's@h.test/r//x?ref=v").unwrap();
        assert_eq!(source.package.getter, Getter::Git);
        assert_eq!(
            source.package.url.expose(),
            "https://bob:it's@h.test/r?ref=v"
        );
        assert_eq!(
            source.package.to_string(),
            "git::https://***@h.test/r?ref=v"
        );
        assert_eq!(
            ModuleSource::Remote(source).to_string(),
            "git::https://***@h.test/r//x?ref=v"
        );
    }

    #[test]
    fn other_spellings_are_refused() {
        for text in [
            "",
            ".",
            "modules/net",
            "a/b/C",
            "a/b/c?ref=v",
            "github.com/o",
            "bob@h.test:o/r",
            "git::./r",
            "a/b/c//..",
        ] {
            assert!(normal(text).is_err(), "{text}");
        }
    }
}
