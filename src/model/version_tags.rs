//! The tags of a git or OCI repository that are versions.

use super::module_version::ModuleVersion;

/// A tag such as `v1.2.3` or `vpc/1.2`.
#[derive(Clone, Debug)]
pub struct VersionTag {
    pub name: String,
    version: ModuleVersion,
    /// What precedes the version. A repository of many modules has a series for each, and they do not compare.
    pub series: String,
    /// For an OCI tag, the digest of its manifest. It is empty until that is known.
    commit: String,
}

impl VersionTag {
    pub fn on(&self, commit: String) -> Self {
        Self {
            commit,
            ..self.clone()
        }
    }

    /// A tag such as `v1`, which is moved along with its releases, is not behind the one on its commit.
    pub fn is_behind(&self, other: &Self) -> bool {
        let rest = other.name.strip_prefix(&self.name);
        let follows = self.commit == other.commit && rest.is_some_and(|rest| rest.starts_with('.'));
        !follows && self.version.order(&other.version).is_lt()
    }
}

/// From the oldest version to the newest. Of `v1` and `v1.0.0`, the longer name comes last.
pub struct VersionTags(Vec<VersionTag>);

impl VersionTags {
    /// Takes each tag's name and commit.
    pub fn new<'a>(tags: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let parse = |(name, commit): (&str, &str)| {
            let (series, version) = split(name)?;
            Some(VersionTag {
                name: name.to_owned(),
                version,
                series: series.to_owned(),
                commit: commit.to_owned(),
            })
        };
        let mut tags: Vec<_> = tags.into_iter().filter_map(parse).collect();
        tags.sort_by(|one, other| {
            let by_name = || (one.name.len(), &one.name).cmp(&(other.name.len(), &other.name));
            one.version.order(&other.version).then_with(by_name)
        });
        Self(tags)
    }

    /// The tag that a source's `ref` names, or else the newest one on the commit that it names.
    pub fn meant_by(&self, reference: &str) -> Option<&VersionTag> {
        /// git abbreviates to no fewer digits, and a shorter name is more likely a branch.
        const SHORTEST_COMMIT_ID: usize = 7;
        let mut prefixes = ["refs/tags/", "tags/"].into_iter();
        let name = prefixes.find_map(|prefix| reference.strip_prefix(prefix));
        let name = name.unwrap_or(reference);
        let id = reference.to_ascii_lowercase();
        let is_on_commit =
            |tag: &&VersionTag| id.len() >= SHORTEST_COMMIT_ID && tag.commit.starts_with(&id);
        let named = self.0.iter().find(|tag| tag.name == name);
        named.or_else(|| self.0.iter().rfind(is_on_commit))
    }

    /// Prereleases do not count.
    pub fn newest(&self, series: &str) -> Option<&VersionTag> {
        self.0
            .iter()
            .rfind(|tag| tag.series == series && !tag.version.is_prerelease())
    }
}

/// The series and the version. A lone number needs its `v`, or every date and build number would be a version.
fn split(name: &str) -> Option<(&str, ModuleVersion)> {
    let after_separators = name.match_indices(['/', '-', '_', '@']);
    let mut starts = std::iter::once(0).chain(after_separators.map(|(at, _)| at + 1));
    starts.find_map(|start| {
        let (series, text) = name.split_at(start);
        let after_number = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
        let looks_like_one = text.starts_with('v') || after_number.starts_with('.');
        let version = ModuleVersion::parse(text).filter(|_| looks_like_one)?;
        Some((series, version))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tags() -> VersionTags {
        VersionTags::new([
            ("v1.9.0", "aaaaaaaa11"),
            ("v1.10.0", "bbbbbbbb22"),
            ("v1", "bbbbbbbb22"),
            ("v2.0.0-rc1", "cccccccc33"),
            ("vpc/v3.0.0", "dddddddd44"),
            ("s3-bucket-4.1", "eeeeeeee55"),
            ("20240131", "ffffffff66"),
            ("latest", "ffffffff66"),
        ])
    }

    #[test]
    fn the_newest_is_a_release_of_the_same_series() {
        let tags = tags();
        let newest = |series| tags.newest(series).map(|tag| tag.name.as_str());
        assert_eq!(newest(""), Some("v1.10.0"));
        assert_eq!(newest("vpc/"), Some("vpc/v3.0.0"));
        assert_eq!(newest("s3-bucket-"), Some("s3-bucket-4.1"));
        assert_eq!(newest("db/"), None);
    }

    #[test]
    fn only_a_moving_tag_is_excused_by_its_commit() {
        let tags = VersionTags::new([("v1", "a"), ("v1.0.0", "a"), ("v1.1.0", "a")]);
        let is_behind = |name| {
            tags.meant_by(name)
                .unwrap()
                .is_behind(tags.newest("").unwrap())
        };
        assert!(is_behind("v1.0.0") && !is_behind("v1"));
    }

    #[test]
    fn a_ref_means_a_tag_by_its_name_or_its_commit() {
        let tags = tags();
        let meant = |reference| tags.meant_by(reference).map(|tag| tag.name.as_str());
        assert_eq!(meant("refs/tags/v1.9.0"), Some("v1.9.0"));
        assert_eq!(meant("BBBBBBB"), Some("v1.10.0"));
        for reference in ["main", "aaa", "20240131", "ffffffff66", "v1.8.0"] {
            assert_eq!(meant(reference), None, "{reference}");
        }
    }
}
