//! A repository's address, together with the settings under which it is fetched.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::address::{GitSource, host, scp_authority};
use super::settings::GitSettings;
use crate::model::digest::Digest;
use crate::model::secret_url::SecretUrl;

/// Equal remotes can share a list of refs and a fetch. It prints as its address, masked.
#[derive(Clone)]
pub struct Remote {
    /// As written. git applies the rewrites itself.
    pub(super) url: SecretUrl,
    /// Where the address leads after the rewrites.
    pub(super) destination: SecretUrl,
    pub(super) ssh_key: Option<Vec<u8>>,
    pub(super) settings: GitSettings,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Transport {
    Local,
    Http,
    Ssh,
    /// git's own protocol, or a remote helper.
    Other,
}

impl GitSettings {
    pub fn remote(&self, source: &GitSource) -> Remote {
        Remote {
            url: source.url.clone(),
            destination: self.rewrite(&source.url),
            ssh_key: source.ssh_key.clone(),
            settings: self.clone(),
        }
    }
}

impl Remote {
    /// Together with a commit, this fixes a checkout's bytes. It holds no secret.
    pub fn fingerprint(&self) -> Digest {
        let checkout = self.settings.checkout();
        let applying = checkout.patterns_that_match(&self.url);
        let destination = SecretUrl::new(folded(&self.destination));
        Digest::of_value(&(destination, checkout, applying))
    }

    /// The host that is really contacted, with its port. It is empty for a local repository.
    pub fn host(&self) -> String {
        // The masked text is split, because an unescaped password could pass for the host.
        host(&self.destination.to_string()).to_owned()
    }

    pub(super) fn transport(&self) -> Transport {
        let destination = self.destination.expose();
        match destination.split_once("://") {
            Some(("file", _)) => Transport::Local,
            Some(("http" | "https", _)) => Transport::Http,
            Some(("ssh" | "git+ssh" | "ssh+git", _)) => Transport::Ssh,
            Some(_) => Transport::Other,
            None if scp_authority(destination).is_some() => Transport::Ssh,
            None if destination.contains("::") => Transport::Other,
            None => Transport::Local,
        }
    }

    /// Removes the secrets of the address, before and after rewrites, from what git printed.
    pub(super) fn scrub(&self, text: &str) -> String {
        self.destination.scrub(&self.url.scrub(text))
    }

    fn identity(&self) -> impl Eq + Hash {
        let sections = self.settings.sections().iter();
        let applying: Vec<bool> = sections
            .map(|section| section.applies_to(self.url.expose()))
            .collect();
        let addresses = [folded(&self.url), folded(&self.destination)];
        (addresses, &self.ssh_key, &self.settings, applying)
    }
}

/// GitHub serves a repository with and without `.git`, and real configurations use both.
fn folded(url: &SecretUrl) -> &str {
    let url = url.expose();
    match url.strip_suffix(".git") {
        Some(bare) if host(url) == "github.com" => bare,
        _ => url,
    }
}

impl PartialEq for Remote {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Remote {}

impl Hash for Remote {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.url, f)
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.url, f)
    }
}
