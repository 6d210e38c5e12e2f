//! Provider versions and constraints. Modules follow other rules: see `module_version`.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

use semver::{BuildMetadata, Prerelease, Version};
use serde::{Deserialize, Serialize};

use super::version_error::VersionError;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ProviderVersion(Version);

impl ProviderVersion {
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_counting(text).map(|(version, _)| version)
    }

    /// Also tells how many numbers were written, which `~>` depends on.
    fn parse_counting(text: &str) -> Option<(Self, usize)> {
        let (text, build) = match text.split_once('+') {
            Some((text, build)) => (
                text,
                BuildMetadata::new(build)
                    .ok()
                    .filter(|build| !build.is_empty())?,
            ),
            None => (text, BuildMetadata::EMPTY),
        };
        let (text, pre) = match text.split_once('-') {
            Some((text, pre)) => (
                text,
                Prerelease::new(pre).ok().filter(|pre| !pre.is_empty())?,
            ),
            None => (text, Prerelease::EMPTY),
        };
        let numbers: Vec<u64> = text
            .split('.')
            .map(|number| number.parse().ok())
            .collect::<Option<_>>()?;
        let at = |index| numbers.get(index).copied().unwrap_or(0);
        let version = Version {
            major: at(0),
            minor: at(1),
            patch: at(2),
            pre,
            build,
        };
        (numbers.len() <= 3).then_some((Self(version), numbers.len()))
    }
}

impl fmt::Display for ProviderVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<ProviderVersion> for String {
    fn from(version: ProviderVersion) -> Self {
        version.to_string()
    }
}

impl TryFrom<String> for ProviderVersion {
    type Error = VersionError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or(VersionError::ProviderVersion(text))
    }
}

/// In the order that the lock file lists terms of one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Operator {
    Above,
    AtLeast,
    Equal,
    SameMinor,
    SameMajor,
    AtMost,
    Below,
    Not,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Term {
    version: ProviderVersion,
    operator: Operator,
}

/// Terms that must all hold, in canonical order and without repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProviderConstraints(BTreeSet<Term>);

impl ProviderConstraints {
    pub fn parse(text: &str) -> Result<Self, VersionError> {
        let term = |written: &str| {
            Term::parse(written.trim())
                .ok_or_else(|| VersionError::ProviderConstraint(text.to_owned()))
        };
        text.split(',')
            .map(term)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A prerelease is admitted only where some term names it exactly.
    pub fn admits(&self, version: &ProviderVersion) -> bool {
        let named = || {
            self.0
                .iter()
                .any(|term| term.operator == Operator::Equal && term.version == *version)
        };
        (version.0.pre.is_empty() || named()) && self.0.iter().all(|term| term.holds(&version.0))
    }

    pub fn newest<'a>(
        &self,
        listed: impl IntoIterator<Item = &'a ProviderVersion>,
    ) -> Option<&'a ProviderVersion> {
        listed
            .into_iter()
            .filter(|version| version.0 != Version::new(0, 0, 0) && self.admits(version))
            .max()
    }
}

impl Term {
    fn parse(text: &str) -> Option<Self> {
        let (symbol, rest) = text.split_at(text.find(|character| !"=!<>~".contains(character))?);
        let (version, written) =
            ProviderVersion::parse_counting(rest.strip_prefix(' ').unwrap_or(rest))?;
        let operator = match symbol {
            "" | "=" => Operator::Equal,
            "!=" => Operator::Not,
            ">" => Operator::Above,
            ">=" => Operator::AtLeast,
            "<" => Operator::Below,
            "<=" => Operator::AtMost,
            "~>" if written == 3 => Operator::SameMinor,
            "~>" => Operator::SameMajor,
            _ => return None,
        };
        Some(Self { version, operator })
    }

    fn holds(&self, version: &Version) -> bool {
        let bound = &self.version.0;
        let order = version.cmp_precedence(bound);
        match self.operator {
            Operator::Equal => version == bound,
            Operator::Not => version != bound,
            Operator::Above => order == Ordering::Greater,
            Operator::AtLeast => order != Ordering::Less,
            Operator::Below => order == Ordering::Less,
            Operator::AtMost => order != Ordering::Greater,
            Operator::SameMajor => order != Ordering::Less && version.major == bound.major,
            Operator::SameMinor => {
                order != Ordering::Less
                    && (version.major, version.minor) == (bound.major, bound.minor)
            }
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = self.version.to_string();
        let symbol = match self.operator {
            Operator::Equal => return f.write_str(&version),
            Operator::SameMajor => {
                let suffix = version.find(['-', '+']).map_or("", |at| &version[at..]);
                return write!(
                    f,
                    "~> {}.{}{suffix}",
                    self.version.0.major, self.version.0.minor
                );
            }
            Operator::SameMinor => "~>",
            Operator::Not => "!=",
            Operator::Above => ">",
            Operator::AtLeast => ">=",
            Operator::Below => "<",
            Operator::AtMost => "<=",
        };
        write!(f, "{symbol} {version}")
    }
}

/// The lock file's `constraints` string.
impl fmt::Display for ProviderConstraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self
                .0
                .iter()
                .map(Term::to_string)
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_are_written_canonically() {
        for (written, recorded) in [
            ("= 1.1, 01.01.0", "1.1.0"),
            ("~> 1.1-beta", "~> 1.1-beta"),
            ("< 2.0.0, 2-rc1", "2.0.0-rc1, < 2.0.0"),
            (
                "!= 1.0.0, < 3, ~> 1, ~> 1.0, > 0.10, > 0.9, >=1",
                "> 0.9.0, > 0.10.0, >= 1.0.0, ~> 1.0, != 1.0.0, < 3.0.0",
            ),
        ] {
            assert_eq!(
                ProviderConstraints::parse(written).unwrap().to_string(),
                recorded
            );
        }
        for text in [
            "",
            "v1.0.0",
            ">=  1",
            "1,",
            ">= 1 < 2",
            "1.x",
            "^1",
            "=> 1",
            "1.2.3.4",
            "1.2.0beta",
        ] {
            assert!(ProviderConstraints::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn the_newest_admitted_version_wins() {
        let listed = ["0.0.0", "1.1.0", "1.1.5", "1.10.0", "2.0.0-rc1", "2.0.0"]
            .map(|v| ProviderVersion::parse(v).unwrap());
        for (constraints, expected) in [
            ("~> 1", Some("1.10.0")),
            ("~> 1.1.0", Some("1.1.5")),
            ("<= 1.1", Some("1.1.0")),
            ("2.0.0-rc1, < 2", Some("2.0.0-rc1")),
            (">= 2.0.0-rc1, != 2", None),
            ("< 1", None),
        ] {
            let chosen = ProviderConstraints::parse(constraints)
                .unwrap()
                .newest(&listed)
                .map(ToString::to_string);
            assert_eq!(chosen.as_deref(), expected, "{constraints}");
        }
    }
}
