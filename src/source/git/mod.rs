//! Module packages from git, through the user's own `git` so that their configuration applies.
//!
//! Each fetch gets a throwaway repository. The store keeps the checked-out commit, and a repository shared by all
//! refs of a remote would make shallow fetches take turns.

mod refs;
mod repository;

use std::sync::atomic::AtomicBool;

use base64::Engine as _;
use serde::{Serialize, Serializer};

use self::refs::is_commit_id;
pub use self::refs::{Refs, RefsQuery, Revision};
use self::repository::Repository;
pub use self::repository::local_command;
use super::child::Children;
use super::retry::RetryPolicy;
use super::slots::Slots;
use crate::config::environment::Environment;
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::module_source::scheme;
use crate::model::query::Query;
use crate::store::Cache;
use crate::store::builder::PackageBuilder;

const FETCH: [&str; 3] = ["fetch", "--progress", "--no-tags"];

/// Both fields may be secret.
#[derive(Clone)]
pub struct Remote {
    pub url: String,
    ssh_key: Option<Vec<u8>>,
}

pub struct GitSource {
    pub remote: Remote,
    pub reference: Option<String>,
    /// `depth` never changes the files, but it does change which refs are valid.
    pub is_shallow: bool,
}

impl Remote {
    /// GitHub serves a repository with and without `.git`, and real configurations use both.
    pub fn identity(&self) -> (&str, Option<&[u8]>) {
        let bare = self
            .url
            .strip_suffix(".git")
            .filter(|_| host(&self.url) == "github.com");
        (bare.unwrap_or(&self.url), self.ssh_key.as_deref())
    }
}

impl Serialize for Remote {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.identity().serialize(serializer)
    }
}

impl GitSource {
    pub fn parse(address: &str) -> Result<Self> {
        let invalid = |detail: &str| {
            Diagnostic::error("Invalid git source", detail).hint("correct the module's source")
        };
        let (location, mut query) = Query::split(address);
        let reference = query.take("ref");
        query.take("archive");
        let is_shallow = query
            .take("depth")
            .and_then(|depth| depth.parse::<u64>().ok())
            .is_some_and(|depth| depth > 0);
        // An unescaped `+` has become a space by now.
        let key = query.take("sshkey").map(|text| {
            base64::engine::general_purpose::STANDARD
                .decode(text.replace(' ', "+").replace('\n', ""))
        });
        let ssh_key = key
            .transpose()
            .map_err(|_| invalid("The sshkey is not base64."))?;
        if reference.as_ref().is_some_and(|name| {
            name.starts_with(['-', '+']) || name.contains(|c: char| c.is_control() || c == ':')
        }) {
            return Err(invalid(
                "The ref starts with `-` or `+`, or holds a character that no ref can.",
            ));
        }
        if location.contains(char::is_control)
            || scheme(location).is_none_or(|scheme| ["ext", "fd"].contains(&scheme))
            || host(location).starts_with('-')
        {
            return Err(invalid("The address is not one that git may be given."));
        }
        Ok(Self {
            remote: Remote {
                url: query.attach(location),
                ssh_key,
            },
            reference,
            is_shallow,
        })
    }
}

fn host(url: &str) -> &str {
    let authority = url
        .split_once("://")
        .and_then(|(_, rest)| rest.split('/').next())
        .unwrap_or_default();
    authority.rsplit('@').next().unwrap_or_default()
}

pub struct Git<'a> {
    pub children: &'a Children,
    pub cache: &'a Cache,
    pub environment: &'a Environment,
    pub slots: &'a Slots,
    pub patience: RetryPolicy,
    /// Set once a host has turned out to need more than git's certificate bundle.
    pub needs_certificate_folder: &'a AtomicBool,
}

impl<'a> Git<'a> {
    pub fn list(&self, remote: &Remote, query: RefsQuery) -> Result<Refs> {
        let arguments: &[&str] = match query {
            RefsQuery::Named => &["ls-remote", "--heads", "--tags", "origin"],
            RefsQuery::Head => &["ls-remote", "--symref", "origin", "HEAD"],
        };
        Ok(Refs::parse(
            &Repository::create(self, remote, false)?.over_network(arguments)?,
        ))
    }

    /// Just these commits. `None` if the server does not hand out single commits, or lacks one of them.
    pub fn fetch_commits(
        &'a self,
        remote: &'a Remote,
        ids: &[&str],
    ) -> Result<Option<Objects<'a>>> {
        let repository = Repository::create(self, remote, ids.iter().any(|id| id.len() == 64))?;
        let arguments = [&FETCH[..], &["--depth=1", "origin"], ids].concat();
        Ok(repository
            .attempt_over_network(&arguments)?
            .then_some(Objects(repository)))
    }

    /// Every branch and tag, with enough to find all of `revisions`.
    pub fn fetch_history(
        &'a self,
        remote: &'a Remote,
        revisions: &[&Revision],
    ) -> Result<Objects<'a>> {
        let any = |test: fn(&str) -> bool| revisions.iter().any(|revision| test(revision.text()));
        let repository = Repository::create(
            self,
            remote,
            any(|text| is_commit_id(text, |length| length == 64)),
        )?;
        let head =
            any(|text| text.starts_with(['H', '@'])).then_some("+HEAD:refs/remotes/origin/HEAD");
        let everything = [
            "origin",
            "+refs/heads/*:refs/remotes/origin/*",
            "+refs/tags/*:refs/tags/*",
        ];
        repository.over_network(&[&FETCH[..], &everything, head.as_slice()].concat())?;
        Ok(Objects(repository))
    }
}

/// What a fetch brought.
pub struct Objects<'a>(Repository<'a>);

impl Objects<'_> {
    /// The id of the commit that `revision` means in a whole history.
    pub fn find(&self, revision: &Revision) -> Result<String> {
        let wanted = revision.text();
        let resolve = |prefix| {
            self.0
                .locally(&[
                    "rev-parse",
                    "--verify",
                    "--quiet",
                    &format!("{prefix}{wanted}^{{commit}}"),
                ])
                .ok()
        };
        let found = ["", "refs/remotes/origin/", "refs/tags/"]
            .into_iter()
            .find_map(resolve);
        Ok(found
            .ok_or_else(|| refs::unknown(self.0.remote, wanted))?
            .trim()
            .to_owned())
    }

    pub fn check_out(&self, commit: &str, builder: &mut PackageBuilder) -> Result<()> {
        let checkout = self.0.with_work_tree(builder.files())?;
        checkout.locally(&["checkout", "--quiet", "--force", "--detach", commit, "--"])?;
        if builder.files().join(".gitmodules").exists() {
            checkout.over_network(&[
                "submodule",
                "update",
                "--init",
                "--recursive",
                "--progress",
            ])?;
        }
        Ok(builder.adopt(".git")?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_source_can_become_an_option() {
        for address in [
            "https://h.test/r?ref=--upload-pack=x",
            "https://h.test/r?ref=a:b",
            "ssh://-oProxyCommand=x/r",
            "ext::sh -c x",
            "https://h.test/\n[core]",
        ] {
            assert!(GitSource::parse(address).is_err(), "{address}");
        }
        let source = GitSource::parse("https://h.test/r?ref=a%2Fb&depth=x&keep=1").unwrap();
        assert_eq!(
            (
                source.remote.url.as_str(),
                source.reference.as_deref(),
                source.is_shallow
            ),
            ("https://h.test/r?keep=1", Some("a/b"), false)
        );
    }
}
