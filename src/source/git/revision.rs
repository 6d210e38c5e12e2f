//! What is asked of a remote: a list of refs, or a commit.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum RefsQuery {
    /// Branches and tags.
    Named,
    /// The default branch, and a tag named `origin`, which hides one of its names. Some servers then list
    /// every pull request, so it is asked only if needed.
    Head,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub enum Revision {
    Commit(String),
    /// Needs the whole history: a short id, or something like `HEAD~1`.
    Search(String),
}

impl Revision {
    /// The full or short commit id, for a revision that can never mean another commit.
    pub fn lasting_id(&self) -> Option<&str> {
        Some(self.text()).filter(|text| may_be_commit_id(text))
    }

    pub fn text(&self) -> &str {
        let (Self::Commit(text) | Self::Search(text)) = self;
        text
    }

    /// Whether this is a full id in a repository that names its objects by SHA-256.
    pub(super) fn is_sha256(&self) -> bool {
        self.lasting_id().is_some_and(|id| id.len() == 64)
    }
}

/// git takes no id that is shorter than four digits.
pub(super) fn may_be_commit_id(text: &str) -> bool {
    text.len() >= 4 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn is_full_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && may_be_commit_id(text)
}
