//! A git source's address: where the repository is, and which ref is wanted.

use base64::Engine as _;

use super::error::GitError;
use super::revision::{RefsQuery, Revision, is_full_commit_id, may_be_commit_id};
use crate::model::module_source::scheme;
use crate::model::secret_url::SecretUrl;
use crate::model::url_path;
use crate::model::url_query::UrlQuery;
use crate::os;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct GitSource {
    /// What git is given: the address without the parameters that are meant for the getter.
    pub url: SecretUrl,
    pub reference: Option<String>,
    /// `depth` never changes the files, but it does change which refs are valid.
    pub is_shallow: bool,
    pub(super) ssh_key: Option<Vec<u8>>,
}

impl GitSource {
    pub fn parse(address: &SecretUrl) -> Result<Self, GitError> {
        let (location, mut query) = UrlQuery::split(address.expose());
        query.take("archive");
        let reference = query.take("ref");
        let depth = query
            .take("depth")
            .and_then(|text| text.parse::<u64>().ok());
        let ssh_key = query.take("sshkey").map(|text| decode_key(&text));
        let ssh_key = ssh_key.transpose()?;
        if reference.as_deref().is_some_and(is_unsafe_ref) {
            return Err(GitError::InvalidRef);
        }
        if is_unsafe_location(location) {
            return Err(GitError::InvalidAddress);
        }
        Ok(Self {
            url: SecretUrl::new(query.attach(&with_valid_path(location))),
            reference,
            is_shallow: depth.is_some_and(|depth| depth > 0),
            ssh_key,
        })
    }

    /// The commit, where the source names it in full.
    pub fn pinned(&self) -> Option<Revision> {
        let id = self.possible_id().filter(|id| is_full_commit_id(id))?;
        Some(Revision::Commit(id.to_lowercase()))
    }

    /// What the ref means if it is a short commit id. A branch or tag of that name would win.
    pub fn short_id(&self) -> Option<Revision> {
        let id = self.possible_id().filter(|id| !is_full_commit_id(id))?;
        Some(Revision::Search(id.to_owned()))
    }

    fn possible_id(&self) -> Option<&str> {
        let reference = self.reference.as_deref()?;
        (!self.is_shallow && may_be_commit_id(reference)).then_some(reference)
    }

    /// With `depth` the ref goes to `git clone --branch`, which knows none of a clone's names for it.
    pub(super) fn names_default_branch(&self) -> bool {
        const NAMES: [&str; 6] = [
            "HEAD",
            "@",
            "origin",
            "origin/HEAD",
            "remotes/origin/HEAD",
            "refs/remotes/origin/HEAD",
        ];
        let reference = self.reference.as_deref();
        reference.is_none_or(|name| !self.is_shallow && NAMES.contains(&name))
    }

    /// The list of refs that can resolve this source.
    pub fn query(&self) -> RefsQuery {
        match self.reference.as_deref() {
            _ if self.names_default_branch() => RefsQuery::Head,
            // A clone has a local branch for the default one only.
            Some(name) if name.starts_with("refs/heads/") && !self.is_shallow => RefsQuery::Head,
            Some(name) if name.starts_with("heads/") && !self.is_shallow => RefsQuery::Head,
            _ => RefsQuery::Named,
        }
    }
}

fn decode_key(text: &str) -> Result<Vec<u8>, GitError> {
    // An unescaped `+` has become a space by now.
    let text = text.replace(' ', "+").replace('\n', "");
    let decoded = base64::engine::general_purpose::STANDARD.decode(text);
    decoded.map_err(|_| GitError::InvalidKey)
}

/// Whether git could take the ref for an option or a refspec.
fn is_unsafe_ref(name: &str) -> bool {
    name.starts_with(['-', '+']) || name.contains(char::is_control) || name.contains(':')
}

/// Whether the address could make git or ssh run a command.
fn is_unsafe_location(location: &str) -> bool {
    location.contains(char::is_control)
        || scheme(location).is_none_or(|scheme| ["ext", "fd"].contains(&scheme))
        || host(location).starts_with('-')
}

/// The engines encode the path before git sees it, and curl refuses a raw space.
fn with_valid_path(location: &str) -> String {
    let Some((scheme, rest)) = location.split_once("://") else {
        return location.to_owned();
    };
    // What follows `HELPER::` is opaque to the engines.
    if scheme.contains(':') {
        return location.to_owned();
    }
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (path, fragment) = path.split_at(path.find('#').unwrap_or(path.len()));
    let path = url_path::make_valid(path);
    format!("{scheme}://{authority}{path}{fragment}")
}

/// The host with its port, of a URL or of `[USER@]HOST:PATH`. It is empty for a local path.
pub(super) fn host(url: &str) -> &str {
    let authority = match url.split_once("://") {
        Some((_, rest)) => rest.split('/').next().unwrap_or(rest),
        None => scp_authority(url).unwrap_or_default(),
    };
    authority.rsplit('@').next().unwrap_or(authority)
}

/// The `[USER@]HOST` of an address in the form that `scp` takes.
pub(super) fn scp_authority(url: &str) -> Option<&str> {
    let (authority, path) = url.split_once(':')?;
    let is_drive = os::IS_WINDOWS && authority.len() == 1;
    let has_scheme = path.starts_with("//") || path.starts_with(':');
    (!authority.contains('/') && !is_drive && !has_scheme).then_some(authority)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(address: &str) -> Result<GitSource, GitError> {
        GitSource::parse(&SecretUrl::new(address))
    }

    #[test]
    fn nothing_in_a_source_can_become_an_option() {
        for address in [
            "https://h.test/r?ref=--upload-pack=x",
            "https://h.test/r?ref=a:b",
            "ssh://-oProxyCommand=x/r",
            "ext::sh -c x",
            "https://h.test/\n[core]",
        ] {
            assert!(parse(address).is_err(), "{address}");
        }
    }

    #[test]
    fn git_gets_an_encoded_path_and_only_its_own_parameters() {
        let source = parse("https://h.test/a b/c%20d?ref=a%2Fb&depth=x&keep=1").unwrap();
        assert_eq!(source.url.expose(), "https://h.test/a%20b/c%20d?keep=1");
        assert_eq!(source.reference.as_deref(), Some("a/b"));
        assert!(!source.is_shallow);
    }

    #[test]
    fn only_hex_without_depth_may_be_a_short_id() {
        let short_id = |query: &str| {
            parse(&format!("https://h.test/r?{query}"))
                .unwrap()
                .short_id()
        };
        assert_eq!(short_id("ref=12ab"), Some(Revision::Search("12ab".into())));
        assert_eq!(short_id("ref=12ab&depth=1"), None);
        assert_eq!(short_id("ref=main"), None);
    }
}
