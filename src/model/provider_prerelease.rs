//! What follows the dash in a provider's version. Unlike SemVer, the engines allow `rc.01`.

use std::cmp::Ordering;
use std::fmt;

/// A release, which has none, sorts after all of its prereleases.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Prerelease(String);

impl Prerelease {
    pub const NONE: Self = Self(String::new());

    pub fn parse(text: &str) -> Option<Self> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
        let is_part = |part: &str| !part.is_empty() && part.bytes().all(is_allowed);
        text.split('.').all(is_part).then(|| Self(text.to_owned()))
    }

    /// The engines put a last part before any that has a successor, so `beta` precedes `alpha.1`.
    /// Then numbers precede words, and a short number precedes a long one.
    fn sort_keys(&self) -> impl Iterator<Item = impl Ord> {
        let last = self.0.matches('.').count();
        self.0.split('.').enumerate().map(move |(index, part)| {
            let is_number = part.bytes().all(|byte| byte.is_ascii_digit());
            let rank = if is_number { part.len() } else { usize::MAX };
            (index != last, rank, part)
        })
    }
}

impl Ord for Prerelease {
    fn cmp(&self, other: &Self) -> Ordering {
        let releases_last = self.0.is_empty().cmp(&other.0.is_empty());
        releases_last.then_with(|| self.sort_keys().cmp(other.sort_keys()))
    }
}

impl PartialOrd for Prerelease {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Prerelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_that_of_the_engines() {
        let labels = [
            "9", "10", "beta", "alpha.1", "rc.2", "rc.01", "rc.10", "rc.a",
        ];
        let mut ascending = labels
            .map(|label| Prerelease::parse(label).unwrap())
            .to_vec();
        ascending.push(Prerelease::NONE);
        assert!(ascending.is_sorted_by(|earlier, later| earlier < later));
    }

    #[test]
    fn a_label_has_only_letters_digits_dots_and_dashes() {
        for label in ["", "rc..1", "rc_1", "rc/1", "rc 1", "é"] {
            assert_eq!(Prerelease::parse(label), None, "{label}");
        }
    }
}
