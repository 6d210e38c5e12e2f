//! Both dialects of versions and constraints: normal forms, and the laws that selection relies on.

use crate::model::module_version::{ModuleConstraints, ModuleVersion};
use crate::model::provider_version::{ProviderConstraints, ProviderVersion};
use crate::model::slash_path;

/// The first line holds constraints, and each other line a version. Tells whether either dialect took the first.
pub fn constraints(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let (written, rest) = text.split_once('\n').unwrap_or((&text, ""));
    // The laws compare all pairs.
    let versions: Vec<_> = rest.lines().take(6).collect();
    of_providers(written, &versions) | of_modules(written, &versions)
}

fn of_providers(written: &str, versions: &[&str]) -> bool {
    let versions: Vec<_> = versions
        .iter()
        .filter_map(|text| ProviderVersion::parse(text))
        .collect();
    let parse = |text: &str| ProviderConstraints::parse(text).expect(text);
    for version in &versions {
        assert_eq!(
            ProviderVersion::parse(&version.to_string()).as_ref(),
            Some(version)
        );
        assert!(slash_path::is_plain_name(&version.to_string()));
        assert!(
            parse(&version.to_string()).admits(version)
                && !parse(&format!("!= {version}")).admits(version)
        );
    }
    let Ok(constraints) = ProviderConstraints::parse(written) else {
        return false;
    };
    assert_eq!(parse(&constraints.to_string()), constraints);
    let mut merged = ProviderConstraints::default();
    written
        .rsplit(',')
        .for_each(|term| merged.extend(&parse(term)));
    assert_eq!(merged, constraints);
    let newest = constraints.newest(&versions);
    assert!(newest.is_none_or(|newest| constraints.admits(newest)));
    for admitted in versions
        .iter()
        .filter(|version| constraints.admits(version))
    {
        assert!(newest >= Some(admitted) || admitted.to_string() == "0.0.0");
    }
    true
}

fn of_modules(written: &str, versions: &[&str]) -> bool {
    let versions: Vec<_> = versions
        .iter()
        .filter_map(|text| ModuleVersion::parse(text))
        .collect();
    let holds = |text: &str, version: &ModuleVersion| {
        ModuleConstraints::parse(text).expect(text).admits(version)
    };
    for version in &versions {
        assert_eq!(
            ModuleVersion::parse(&version.to_string()).as_ref(),
            Some(version)
        );
        assert!(slash_path::is_plain_name(&version.to_string()));
        assert!(
            ["=", ">=", "<=", "~>"]
                .iter()
                .all(|operator| holds(&format!("{operator} {version}"), version))
        );
        for release in versions.iter().filter(|other| !other.is_prerelease()) {
            let orders = ["<", "=", ">"]
                .iter()
                .filter(|operator| holds(&format!("{operator} {version}"), release));
            assert_eq!(orders.count(), 1, "{release} and {version}");
        }
    }
    let Ok(constraints) = ModuleConstraints::parse(written) else {
        return false;
    };
    assert_eq!(constraints.to_string(), written);
    let newest = constraints.newest(&versions, true);
    assert!(newest.is_none_or(|newest| constraints.admits(newest)));
    for version in &versions {
        assert_eq!(
            constraints.admits(version),
            written.split(',').all(|term| holds(term, version))
        );
        if constraints.admits(version) && !version.is_prerelease() {
            assert!(newest.is_some_and(|newest| holds(&format!("<= {newest}"), version)));
        }
    }
    true
}
