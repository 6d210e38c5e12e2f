//! Provider versions and constraints. Modules follow other rules: see `module_version`.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

use semver::BuildMetadata;
use serde::{Deserialize, Serialize};

use super::provider_prerelease::Prerelease;
use super::version_error::VersionError;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ProviderVersion {
    /// Major, minor and patch.
    numbers: [u64; 3],
    prerelease: Prerelease,
    build: BuildMetadata,
}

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
        let (text, prerelease) = match text.split_once('-') {
            Some((text, label)) => (text, Prerelease::parse(label)?),
            None => (text, Prerelease::NONE),
        };
        let mut numbers = [0; 3];
        let mut written = 0;
        for number in text.split('.') {
            *numbers.get_mut(written)? = number.parse().ok()?;
            written += 1;
        }
        let version = Self {
            numbers,
            prerelease,
            build,
        };
        Some((version, written))
    }

    fn is_release(&self) -> bool {
        self.prerelease == Prerelease::NONE
    }

    /// The engines take a plain 0.0.0 for no version at all.
    fn is_unspecified(&self) -> bool {
        self.numbers == [0; 3] && self.is_release() && self.build.is_empty()
    }

    /// The order without regard to the build.
    fn cmp_precedence(&self, other: &Self) -> Ordering {
        (self.numbers, &self.prerelease).cmp(&(other.numbers, &other.prerelease))
    }
}

impl fmt::Display for ProviderVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        if !self.is_release() {
            write!(f, "-{}", self.prerelease)?;
        }
        if !self.build.is_empty() {
            write!(f, "+{}", self.build)?;
        }
        Ok(())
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
        (version.is_release() || named()) && self.0.iter().all(|term| term.holds(version))
    }

    pub fn newest<'a>(
        &self,
        listed: impl IntoIterator<Item = &'a ProviderVersion>,
    ) -> Option<&'a ProviderVersion> {
        listed
            .into_iter()
            .filter(|version| !version.is_unspecified() && self.admits(version))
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

    fn holds(&self, version: &ProviderVersion) -> bool {
        let bound = &self.version;
        let order = version.cmp_precedence(bound);
        match self.operator {
            Operator::Equal => version == bound,
            Operator::Not => version != bound,
            Operator::Above => order == Ordering::Greater,
            Operator::AtLeast => order != Ordering::Less,
            Operator::Below => order == Ordering::Less,
            Operator::AtMost => order != Ordering::Greater,
            Operator::SameMajor => {
                order != Ordering::Less && version.numbers[0] == bound.numbers[0]
            }
            Operator::SameMinor => {
                order != Ordering::Less && version.numbers[..2] == bound.numbers[..2]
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
                let [major, minor, _] = self.version.numbers;
                return write!(f, "~> {major}.{minor}{suffix}");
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
            ("1.1.0-rc.01", "1.1.0-rc.01"),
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
