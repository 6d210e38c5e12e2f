//! What a `ref` means, decided from a remote's list of refs as a full clone would decide it.

use std::collections::HashMap;

use serde::Serialize;

use super::{GitSource, Remote};
use crate::model::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum RefsQuery {
    /// Branches and tags.
    Named,
    /// The default branch. Asking for it makes some servers list every pull request, so it is asked only if needed.
    Head,
}

/// Commits by full ref name.
pub struct Refs(HashMap<String, String>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Revision {
    Commit(String),
    /// Needs the whole history: a short id, or something like `HEAD~1`.
    Search(String),
}

pub(super) fn is_commit_id(text: &str, lengths: impl Fn(usize) -> bool) -> bool {
    lengths(text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl GitSource {
    /// The commit, where the source names it in full.
    pub fn pinned(&self) -> Option<Revision> {
        let id = self.reference.as_ref().filter(|text| {
            !self.is_shallow && is_commit_id(text, |length| length == 40 || length == 64)
        })?;
        Some(Revision::Commit(id.to_lowercase()))
    }

    pub fn query(&self) -> RefsQuery {
        match self.reference.as_deref() {
            None | Some("HEAD" | "origin/HEAD") => RefsQuery::Head,
            // A clone has a local branch for the default one only.
            Some(name) if name.starts_with("refs/heads/") && !self.is_shallow => RefsQuery::Head,
            Some(_) => RefsQuery::Named,
        }
    }
}

impl Refs {
    pub(super) fn parse(listing: &str) -> Self {
        let mut commits = HashMap::new();
        let mut default_branch = None;
        for (value, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            match value.strip_prefix("ref: ") {
                Some(target) if name == "HEAD" => default_branch = Some(target),
                // An annotated tag's commit follows the tag itself, and replaces it.
                None if is_commit_id(value, |length| length >= 40) => {
                    drop(commits.insert(name.trim_end_matches("^{}").to_owned(), value.to_owned()))
                }
                _ => {}
            }
        }
        commits.extend(
            default_branch
                .map(str::to_owned)
                .zip(commits.get("HEAD").cloned()),
        );
        Self(commits)
    }

    pub fn resolve(&self, source: &GitSource) -> Result<Revision> {
        let written = source.reference.as_deref().unwrap_or("HEAD");
        let (tag, branch) = (
            format!("refs/tags/{written}"),
            format!("refs/heads/{written}"),
        );
        let candidates = if matches!(written, "HEAD" | "origin/HEAD") {
            vec!["HEAD".to_owned()]
        } else if source.is_shallow {
            vec![branch, tag]
        } else {
            let tracking = ["origin/", "remotes/origin/", "refs/remotes/origin/"]
                .iter()
                .find_map(|prefix| written.strip_prefix(prefix));
            let spelled_out = [written.to_owned(), format!("refs/{written}"), tag];
            spelled_out
                .into_iter()
                .chain(tracking.map(|name| format!("refs/heads/{name}")))
                .chain([branch])
                .collect()
        };
        match candidates.iter().find_map(|name| self.0.get(name)) {
            Some(commit) => Ok(Revision::Commit(commit.clone())),
            None if source.is_shallow => Err(unknown(&source.remote, written)
                .hint("with depth, the ref must be a branch or a tag")),
            None if is_commit_id(written, |length| length >= 4)
                || written.contains(['~', '^', '@'])
                || written.contains("-g") =>
            {
                Ok(Revision::Search(written.to_owned()))
            }
            None => Err(unknown(&source.remote, written)),
        }
    }
}

impl Revision {
    /// The full or short commit id, for a revision that can never mean another commit.
    pub fn lasting_id(&self) -> Option<&str> {
        Some(self.text()).filter(|text| is_commit_id(text, |_| true))
    }

    pub fn text(&self) -> &str {
        let (Self::Commit(text) | Self::Search(text)) = self;
        text
    }
}

pub(super) fn unknown(remote: &Remote, reference: &str) -> Diagnostic {
    Diagnostic::error(
        "Unknown git ref",
        format!("{} has no branch, tag or commit {reference:?}.", remote.url),
    )
    .hint("check the ref in the module's source")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_beats_a_branch_except_with_depth() {
        let [branch, tag, peeled] = ["a", "b", "c"].map(|digit| digit.repeat(40));
        let refs = Refs::parse(&format!(
            "{branch}\trefs/heads/x\n{tag}\trefs/tags/x\n{peeled}\trefs/tags/x^{{}}\n"
        ));
        let resolve = |query: &str| {
            refs.resolve(&GitSource::parse(&format!("https://h.test/r?{query}")).unwrap())
                .ok()
                .and_then(|found| found.lasting_id().map(str::to_owned))
        };
        assert_eq!(resolve("ref=x"), Some(peeled));
        assert_eq!(resolve("ref=x&depth=1"), Some(branch.clone()));
        assert_eq!(resolve("ref=origin/x"), Some(branch));
        assert_eq!(resolve("ref=refs/pull/1/head"), None);
    }
}
