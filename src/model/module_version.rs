//! Versions and constraints of modules and of `required_version`. Providers follow other rules.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::version_error::VersionError;

/// Equality is textual; `order` is the one that selection uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModuleVersion {
    /// At least three.
    numbers: Vec<u64>,
    prerelease: String,
    metadata: String,
}

impl ModuleVersion {
    pub fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self {
            numbers: vec![major, minor, patch],
            prerelease: String::new(),
            metadata: String::new(),
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_counting(text).map(|(version, _)| version)
    }

    /// Also tells how many numbers were written, which `~>` depends on.
    fn parse_counting(text: &str) -> Option<(Self, usize)> {
        let is_part = |part: &str| {
            !part.is_empty()
                && part
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b"-~".contains(&b))
        };
        let dotted = |text: &str| text.split('.').all(is_part).then(|| text.to_owned());
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, metadata) = match text.split_once('+') {
            Some((text, metadata)) => (text, dotted(metadata)?),
            None => (text, String::new()),
        };
        let (digits, rest) = text.split_at(
            text.find(|c: char| !c.is_ascii_digit() && c != '.')
                .unwrap_or(text.len()),
        );
        let prerelease = if rest.is_empty() {
            String::new()
        } else {
            dotted(rest.strip_prefix('-').unwrap_or(rest))?
        };
        let mut numbers: Vec<u64> = digits
            .split('.')
            .map(|number| number.parse().ok())
            .collect::<Option<_>>()?;
        let written = numbers.len();
        numbers.resize(written.max(3), 0);
        Some((
            Self {
                numbers,
                prerelease,
                metadata,
            },
            written,
        ))
    }

    pub fn number(&self, index: usize) -> u64 {
        self.numbers.get(index).copied().unwrap_or(0)
    }

    pub fn is_prerelease(&self) -> bool {
        !self.prerelease.is_empty()
    }

    pub fn release(&self) -> Self {
        Self::new(self.number(0), self.number(1), self.number(2))
    }

    pub fn order(&self, other: &Self) -> Ordering {
        /// Numeric identifiers come before others, as in SemVer.
        fn identifiers(prerelease: &str) -> impl Iterator<Item = Result<u64, &str>> {
            prerelease
                .split('.')
                .map(|part| part.parse().map_err(|_| part))
        }
        let count = self.numbers.len().max(other.numbers.len());
        let numbers = (0..count)
            .map(|index| self.number(index))
            .cmp((0..count).map(|index| other.number(index)));
        numbers
            .then(other.is_prerelease().cmp(&self.is_prerelease()))
            .then_with(|| identifiers(&self.prerelease).cmp(identifiers(&other.prerelease)))
    }
}

impl fmt::Display for ModuleVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self
                .numbers
                .iter()
                .map(u64::to_string)
                .collect::<Vec<_>>()
                .join("."),
        )?;
        for (mark, part) in [('-', &self.prerelease), ('+', &self.metadata)] {
            if !part.is_empty() {
                write!(f, "{mark}{part}")?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Operator {
    Equal,
    Not,
    Above,
    AtLeast,
    Below,
    AtMost,
    /// `~>`, with the count of numbers written.
    Pessimistic(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModuleConstraints {
    text: String,
    terms: Vec<(Operator, ModuleVersion)>,
}

impl ModuleConstraints {
    pub fn parse(text: &str) -> Result<Self, VersionError> {
        let Some(terms) = text.split(',').map(parse_term).collect() else {
            return Err(VersionError::ModuleConstraint(text.to_owned()));
        };
        Ok(Self {
            text: text.to_owned(),
            terms,
        })
    }

    pub fn admits(&self, version: &ModuleVersion) -> bool {
        self.terms
            .iter()
            .all(|(operator, bound)| holds(*operator, bound, version))
    }

    pub fn names_prerelease(&self) -> bool {
        self.terms
            .iter()
            .any(|(_, version)| version.is_prerelease())
    }

    /// The only version that can fit, if there is one: that choice never changes.
    pub fn exact(&self) -> Option<&ModuleVersion> {
        match &self.terms[..] {
            [(Operator::Equal, version)] => Some(version),
            _ => None,
        }
    }

    /// The highest fitting version, and among equals the first listed.
    pub fn newest<'a>(
        &self,
        listed: &'a [ModuleVersion],
        v_may_name_prerelease: bool,
    ) -> Option<&'a ModuleVersion> {
        // Terraform's oddity: `= 1.0.0-rc1`, with the space, selects nothing.
        let bare = self.text.trim();
        let bare = bare.strip_prefix('=').unwrap_or(bare);
        let wants_prerelease = self.exact().is_some()
            && bare
                .starts_with(|c: char| c.is_ascii_digit() || (c == 'v' && v_may_name_prerelease));
        let fits = |version: &&ModuleVersion| {
            (wants_prerelease || !version.is_prerelease()) && self.admits(version)
        };
        listed.iter().rev().filter(fits).max_by(|a, b| a.order(b))
    }
}

fn parse_term(written: &str) -> Option<(Operator, ModuleVersion)> {
    let written = written.trim();
    let symbol_length = written.find(|character| !"=!<>~".contains(character))?;
    let (symbol, rest) = written.split_at(symbol_length);
    let (version, count) = ModuleVersion::parse_counting(rest.trim_start())?;
    let operator = match symbol {
        "" | "=" => Operator::Equal,
        "!=" => Operator::Not,
        ">" => Operator::Above,
        ">=" => Operator::AtLeast,
        "<" => Operator::Below,
        "<=" => Operator::AtMost,
        "~>" => Operator::Pessimistic(count),
        _ => return None,
    };
    Some((operator, version))
}

fn holds(operator: Operator, bound: &ModuleVersion, version: &ModuleVersion) -> bool {
    let order = version.order(bound);
    // A range admits a prerelease only if its bound is a prerelease of the same version.
    let is_comparable =
        !version.is_prerelease() || (bound.is_prerelease() && version.numbers == bound.numbers);
    match operator {
        Operator::Equal => order.is_eq(),
        Operator::Not => order.is_ne(),
        Operator::Above => is_comparable && order.is_gt(),
        Operator::AtLeast => is_comparable && order.is_ge(),
        Operator::Below => is_comparable && order.is_lt(),
        Operator::AtMost => is_comparable && order.is_le(),
        Operator::Pessimistic(written) => {
            is_comparable
                && bound.is_prerelease() == version.is_prerelease()
                && order.is_ge()
                && bound.numbers.len() <= version.numbers.len()
                && (1..written).all(|count| version.number(count - 1) == bound.number(count - 1))
        }
    }
}

impl fmt::Display for ModuleConstraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selects_as_terraform_does() {
        let listed = [
            "0.9.0",
            "1.2.0",
            "1.2.5",
            "1.3.0-beta.1",
            "1.10.0",
            "2.0.0",
            "2.1.0-rc1",
        ];
        let listed = listed.map(|text| ModuleVersion::parse(text).unwrap());
        for (constraints, expected) in [
            ("~> 1", Some("2.0.0")),
            ("~> 1.2", Some("1.10.0")),
            (">= v1, < v2", Some("1.10.0")),
            ("~> 1.2.0", Some("1.2.5")),
            ("1.2.0+x", Some("1.2.0")),
            ("=1.3-beta.1", Some("1.3.0-beta.1")),
            (">= 1.3.0-beta.1", Some("2.0.0")),
            ("= 1.3.0-beta.1", None),
            ("v1.3.0-beta.1", None),
            ("~> 1.3.0-beta.1", None),
            ("~> 1.2.0.0", None),
        ] {
            let chosen = ModuleConstraints::parse(constraints)
                .unwrap()
                .newest(&listed, false)
                .map(ToString::to_string);
            assert_eq!(chosen.as_deref(), expected, "{constraints}");
        }
        for text in [
            "",
            "^1.2",
            "1.x",
            "== 1",
            ">= 1 < 2",
            "1.0.0,",
            "1.0.0-../x",
        ] {
            assert!(ModuleConstraints::parse(text).is_err(), "{text}");
        }
    }
}
