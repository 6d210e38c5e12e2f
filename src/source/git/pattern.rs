//! The wildcard patterns of git's conditional includes.

use globset::{GlobBuilder, GlobMatcher};
use serde::{Serialize, Serializer};

/// It compares and serialises as its text.
#[derive(Clone)]
pub(super) struct Pattern {
    text: String,
    /// A malformed pattern matches nothing.
    matcher: Option<GlobMatcher>,
}

impl Pattern {
    pub fn new(text: &str) -> Self {
        Self::build(text, false)
    }

    pub fn ignoring_case(text: &str) -> Self {
        Self::build(text, true)
    }

    fn build(text: &str, ignores_case: bool) -> Self {
        // Braces are plain characters to git. Those of an escaped folder are already in brackets.
        let plain = text.replace("[{]", "{").replace("[}]", "}");
        let glob = GlobBuilder::new(&plain.replace('{', "[{]").replace('}', "[}]"))
            .literal_separator(true)
            .backslash_escape(true)
            .case_insensitive(ignores_case)
            .build();
        Self {
            text: text.to_owned(),
            matcher: glob.ok().map(|glob| glob.compile_matcher()),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, text: &str) -> bool {
        let matcher = self.matcher.as_ref();
        matcher.is_some_and(|matcher| matcher.is_match(text))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text.serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_are_those_of_git() {
        assert!(Pattern::new("**/work/**").matches("/home/work/a/.git"));
        assert!(!Pattern::new("/home/*/.git").matches("/home/work/a/.git"));
        assert!(Pattern::ignoring_case("/Work/**").matches("/work/a"));
        assert!(!Pattern::new("/Work/**").matches("/work/a"));
        assert!(Pattern::new("/{a,b}/**").matches("/{a,b}/c"));
        assert!(!Pattern::new("/{a,b}/**").matches("/a/c"));
    }
}
