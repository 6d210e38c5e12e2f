//! Module source addresses and their normal form, which the manifest holds.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::host::Host;
use super::query::Query;
use super::slash_path;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModuleSource {
    Local(String),
    Registry {
        package: RegistryPackage,
        subdir: String,
    },
    Remote(RemoteSource),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegistryPackage {
    pub host: Host,
    /// `NAMESPACE/NAME/SYSTEM`.
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RemoteSource {
    /// `[GETTER::]URL[?QUERY]`. It may hold credentials.
    pub package: String,
    pub subdir: String,
}

impl ModuleSource {
    pub fn parse(text: &str, default_host: &Host) -> Result<Self, String> {
        if let Some(path) = local_path(text) {
            return Ok(Self::Local(path));
        }
        let (address, subdir) = split_subdir(text)?;
        match RegistryPackage::parse(&address, default_host) {
            Some(package) => Ok(Self::Registry { package, subdir }),
            None => RemoteSource::parse(text).map(Self::Remote),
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
    pub fn parse(text: &str) -> Result<Self, String> {
        let (address, subdir) = split_subdir(text)?;
        let (getter, rest) = split_getter(&address);
        if scheme(rest).is_some() {
            return Ok(Self {
                package: address,
                subdir,
            });
        }
        let expanded = expand_shorthand(rest).ok_or_else(|| {
            format!(
                "{text:?} is not a local path (./ or ../), a registry address or a remote address"
            )
        })?;
        let (implied, url) = split_getter(&expanded);
        let (url, inner) = split_subdir(url)?;
        let package = getter
            .or(implied)
            .map_or_else(|| url.clone(), |getter| format!("{getter}::{url}"));
        Ok(Self {
            package,
            subdir: if inner.is_empty() {
                subdir
            } else {
                slash_path::join(&inner, &subdir)
            },
        })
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
    let is_drive = cfg!(windows) && scheme.len() == 1;
    let well_formed = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
    (well_formed && !is_drive).then_some(scheme)
}

fn split_query(text: &str) -> (&str, &str) {
    text.split_at(text.find('?').unwrap_or(text.len()))
}

/// The address with its query, and the cleaned subdirectory.
fn split_subdir(text: &str) -> Result<(String, String), String> {
    let (location, query) = split_query(text);
    let start = location.find("://").map_or(0, |at| at + 3);
    let Some(at) = location[start..].find("//").map(|at| start + at) else {
        return Ok((text.to_owned(), String::new()));
    };
    let subdir = match &location[at + 2..] {
        "" => String::new(),
        written => slash_path::clean(written),
    };
    if slash_path::escapes(&subdir) || (cfg!(windows) && subdir.contains(['\\', ':'])) {
        return Err(format!(
            "the subdirectory {subdir:?} leads outside its package"
        ));
    }
    Ok((format!("{}{query}", &location[..at]), subdir))
}

fn expand_shorthand(address: &str) -> Option<String> {
    let (location, query) = split_query(address);
    let with_git = |repository: &str| {
        format!(
            "{}.git",
            repository.strip_suffix(".git").unwrap_or(repository)
        )
    };
    let parts: Vec<&str> = location.split('/').collect();
    if let ["github.com", owner, repository, inner @ ..] = &parts[..] {
        let subdir = if inner.is_empty() {
            String::new()
        } else {
            format!("//{}", inner.join("/"))
        };
        return Some(format!(
            "git::https://github.com/{owner}/{}{subdir}{query}",
            with_git(repository)
        ));
    }
    if let Some((host, path)) = location
        .strip_prefix("git@")
        .and_then(|rest| rest.split_once(':'))
    {
        let url = format!(
            "git::ssh://git@{host}/{}",
            path.strip_prefix('/').unwrap_or(path)
        );
        return (!host.is_empty() && !path.is_empty())
            .then(|| Query::split(address).1.attach(&url));
    }
    if location.starts_with("bitbucket.org/") {
        return Some(format!("git::https://{}{query}", with_git(location)));
    }
    let (host, path) = location.split_once('/').unwrap_or((location, ""));
    if host.ends_with("googleapis.com") && parts.len() >= 5 {
        return Some(format!(
            "gcs::https://www.googleapis.com/storage/{}{query}",
            parts[2..].join("/")
        ));
    }
    match host
        .strip_suffix(".amazonaws.com")
        .map(|labels| labels.split('.').collect::<Vec<_>>())
        .as_deref()
    {
        Some([_]) if !path.is_empty() => Some(format!("s3::https://{address}")),
        Some([bucket, service @ ..]) if !path.is_empty() && matches!(service, [_] | ["s3", _]) => {
            Some(format!(
                "s3::https://{}.amazonaws.com/{bucket}/{path}{query}",
                service.join(".")
            ))
        }
        _ if std::path::Path::new(location).is_absolute() => Some(format!(
            "file://{}{query}",
            slash_path::from_native(location.as_ref())
        )),
        _ => None,
    }
}

impl fmt::Display for RegistryPackage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.host, self.path)
    }
}

impl fmt::Display for ModuleSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = |subdir: &str| if subdir.is_empty() { "" } else { "//" };
        match self {
            Self::Local(path) => f.write_str(path),
            Self::Registry { package, subdir } => write!(f, "{package}{}{subdir}", mark(subdir)),
            Self::Remote(RemoteSource { package, subdir }) => {
                let (location, query) = split_query(package);
                write!(f, "{location}{}{subdir}{query}", mark(subdir))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normal(text: &str) -> Result<String, String> {
        ModuleSource::parse(text, &Host::known("registry.terraform.io"))
            .map(|source| source.to_string())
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
            ("https://github.com/o/r", "https://github.com/o/r"),
        ] {
            assert_eq!(normal(written).as_deref(), Ok(expected));
        }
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
