//! One name for all spellings of a module package.

use std::fmt;

use super::host::{Host, PUBLIC_REGISTRIES};
use super::module_source::{ModuleSource, split_getter};
use super::secret_url::SecretUrl;

/// These hosts take a repository's path in any case.
const CASE_BLIND_HOSTS: [&str; 3] = ["github.com", "gitlab.com", "bitbucket.org"];

/// `HOST/PATH`, without protocol, login, `.git`, subdirectory, ref or any other parameter. It holds no secret.
///
/// It groups calls for people. Equal names need not serve equal bytes, so it must never key a download.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackageName(String);

impl PackageName {
    /// `None` for a local source.
    pub fn of(source: &ModuleSource) -> Option<Self> {
        match source {
            ModuleSource::Local(_) => None,
            ModuleSource::Registry { package, .. } => {
                Some(Self(package.to_string().to_lowercase()))
            }
            ModuleSource::Remote(remote) => Some(Self::of_address(&remote.package.url)),
        }
    }

    /// What `typed` means as a source, and as a name. `gitlab.com/acme/db` is no source, but is shown so.
    pub fn meant_by(typed: &SecretUrl, default_host: &Host) -> Vec<Self> {
        let source = ModuleSource::parse(typed.expose(), default_host).ok();
        let as_source = source.as_ref().and_then(Self::of);
        as_source
            .into_iter()
            .chain([Self::of_address(typed)])
            .collect()
    }

    fn of_address(address: &SecretUrl) -> Self {
        let masked = address.to_string();
        let (_, address) = split_getter(&masked);
        let location = address.split(['?', '#']).next().unwrap_or(address);
        let (scheme, rest) = location.split_once("://").unwrap_or(("", location));
        let rest = rest.split("//").next().unwrap_or(rest);
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let host = authority.rsplit('@').next().unwrap_or(authority);
        let host = host.strip_suffix(usual_port(scheme)).unwrap_or(host);
        let host = host.to_lowercase();
        let path = path.trim_end_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        match CASE_BLIND_HOSTS.contains(&host.as_str()) {
            true => Self(host + &path.to_lowercase()),
            false => Self(host + path),
        }
    }

    /// Without the host where that is a public registry.
    pub fn short(&self) -> &str {
        let mut hosts = PUBLIC_REGISTRIES.iter();
        hosts
            .find_map(|host| self.0.strip_prefix(host)?.strip_prefix('/'))
            .unwrap_or(&self.0)
    }
}

fn usual_port(scheme: &str) -> &'static str {
    match scheme {
        "https" => ":443",
        "http" => ":80",
        "ssh" => ":22",
        _ => "",
    }
}

impl fmt::Display for PackageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(source: &str) -> String {
        let source = ModuleSource::parse(source, &Host::known("registry.terraform.io")).unwrap();
        PackageName::of(&source).unwrap().to_string()
    }

    #[test]
    fn every_spelling_of_a_repository_has_one_name() {
        for source in [
            "github.com/acme/db",
            "github.com/Acme/DB/modules/replica?ref=v1.0.0",
            "git@github.com:acme/db.git//replica",
            "git::ssh://git@github.com:22/acme/db",
            "git::https://robot:hunter2@GitHub.com/acme/db.git/?ref=main&depth=1",
        ] {
            assert_eq!(name(source), "github.com/acme/db", "{source}");
        }
    }

    #[test]
    fn other_hosts_keep_their_port_and_the_case_of_their_paths() {
        assert_eq!(
            name("git::https://git.test:8443/Acme/db.git"),
            "git.test:8443/Acme/db"
        );
    }

    #[test]
    fn a_name_is_its_own_name() {
        for source in [
            "Acme/net/aws//inner",
            "git::https://git.test:8443/Acme/db.git",
            "https://files.test/db.zip?token=hunter2",
        ] {
            let shown = name(source);
            let typed = PackageName::of_address(&SecretUrl::new(&shown));
            assert_eq!(typed.to_string(), shown);
        }
    }
}
