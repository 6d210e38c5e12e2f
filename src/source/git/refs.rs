//! What a `ref` means, decided from a remote's list of refs as a full clone would decide it.

use std::collections::HashMap;

use super::address::GitSource;
use super::error::GitError;
use super::revision::{RefsQuery, Revision, is_full_commit_id, may_be_commit_id};

/// In a clone, `origin` is the default branch unless this tag exists. A branch of that name does not count.
const ORIGIN_TAG: &str = "refs/tags/origin";

/// Commits by full ref name.
pub struct Refs(HashMap<String, String>);

impl Refs {
    /// Reads the output of `git ls-remote`.
    pub(super) fn parse(listing: &str) -> Self {
        let mut commits = HashMap::new();
        let mut default_branch = None;
        for (value, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            if name == "HEAD" && value.starts_with("ref: ") {
                default_branch = value.strip_prefix("ref: ");
            } else if is_full_commit_id(value) {
                // An annotated tag's commit follows the tag itself, and replaces it.
                commits.insert(name.trim_end_matches("^{}").to_owned(), value.to_owned());
            }
        }
        if let (Some(branch), Some(commit)) = (default_branch, commits.get("HEAD")) {
            commits.insert(branch.to_owned(), commit.clone());
        }
        Self(commits)
    }

    /// Reads the output of `git show-ref` in a clone.
    pub(super) fn of_clone(listing: &str, query: RefsQuery) -> Self {
        let mut commits = HashMap::new();
        for (id, name) in listing.lines().filter_map(|line| line.split_once(' ')) {
            let name = match name.strip_prefix("refs/remotes/origin/") {
                Some("HEAD") => "HEAD".to_owned(),
                Some(branch) => format!("refs/heads/{branch}"),
                None => name.trim_end_matches("^{}").to_owned(),
            };
            commits.insert(name, id.to_owned());
        }
        // A fetch does not note which branch is the default, but it is one of those at HEAD.
        if query == RefsQuery::Head {
            let head = commits.get("HEAD").cloned();
            commits.retain(|name, id| name == ORIGIN_TAG || Some(&*id) == head.as_ref());
        }
        Self(commits)
    }

    /// Each tag's name and commit.
    pub fn tags(&self) -> impl Iterator<Item = (&str, &str)> {
        let refs = self.0.iter();
        refs.filter_map(|(name, commit)| Some((name.strip_prefix("refs/tags/")?, commit.as_str())))
    }

    pub fn is_tag(&self, source: &GitSource) -> bool {
        let mut names = full_names(source).into_iter();
        let listed = names.find(|name| self.0.contains_key(name));
        listed.is_some_and(|name| name.starts_with("refs/tags/"))
    }

    pub fn resolve(&self, source: &GitSource) -> Result<Revision, GitError> {
        let written = source.reference.as_deref().unwrap_or("HEAD");
        let listed = full_names(source)
            .into_iter()
            .find_map(|name| Some((self.0.get(&name)?, name)));
        match listed {
            // A remote helper that converts another system's history lists no ids, only zeros.
            Some((commit, name)) if commit.bytes().all(|digit| digit == b'0') => Ok(
                Revision::Search(name.replacen("refs/heads/", "refs/remotes/origin/", 1)),
            ),
            Some((commit, _)) => Ok(Revision::Commit(commit.clone())),
            None if !source.is_shallow && may_be_in_history(written) => {
                Ok(Revision::Search(written.to_owned()))
            }
            None => Err(GitError::UnknownRef {
                url: source.url.clone(),
                reference: written.to_owned(),
                is_shallow: source.is_shallow,
            }),
        }
    }
}

/// The remote's refs that the source may mean, in the order in which git tries them.
fn full_names(source: &GitSource) -> Vec<String> {
    let written = source.reference.as_deref().unwrap_or_default();
    let tag = format!("refs/tags/{written}");
    let branch = format!("refs/heads/{written}");
    if source.names_default_branch() {
        let hiding = (tag == ORIGIN_TAG).then_some(tag);
        return hiding.into_iter().chain(["HEAD".to_owned()]).collect();
    }
    if source.is_shallow {
        return vec![branch, tag];
    }
    let mut names = vec![written.to_owned(), format!("refs/{written}"), tag];
    for prefix in ["origin/", "remotes/origin/", "refs/remotes/origin/"] {
        if let Some(tracked) = written.strip_prefix(prefix) {
            names.push(format!("refs/heads/{tracked}"));
        }
    }
    names.push(branch);
    names
}

/// Whether this may be a short id, a step from a ref, or the output of `git describe`.
fn may_be_in_history(written: &str) -> bool {
    may_be_commit_id(written) || written.contains(['~', '^', '@']) || written.contains("-g")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::secret_url::SecretUrl;

    #[test]
    fn a_tag_beats_a_branch_except_with_depth() {
        let [branch, tag, peeled] = ["a", "b", "c"].map(|digit| digit.repeat(40));
        let refs = Refs::parse(&format!(
            "{branch}\trefs/heads/x\n{tag}\trefs/tags/x\n{peeled}\trefs/tags/x^{{}}\n"
        ));
        let resolve = |query: &str| {
            let address = SecretUrl::new(format!("https://h.test/r?{query}"));
            refs.resolve(&GitSource::parse(&address).unwrap()).ok()
        };
        let branch = Some(Revision::Commit(branch));
        assert_eq!(resolve("ref=x"), Some(Revision::Commit(peeled)));
        assert_eq!(resolve("ref=x&depth=1"), branch);
        assert_eq!(resolve("ref=origin/x"), branch);
        assert_eq!(resolve("ref=refs/pull/1/head"), None);
    }
}
