//! Naming dependencies, versions and roots, for both reports.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::model::diagnostic::Diagnostic;
use crate::model::module_version::ModuleVersion;
use crate::model::spelling::closest_address;
use crate::plan::usage::{Dependency, Location, Subject, Usage};
use crate::report::wording::counted;

/// `KIND NAME`. The host is shown where two public registries would otherwise give one name.
pub(super) fn headings<'a>(
    dependencies: impl Iterator<Item = &'a Dependency> + Clone,
) -> BTreeMap<&'a Dependency, String> {
    let short = |dependency: &Dependency| format!("{} {}", dependency.kind(), dependency.short());
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for dependency in dependencies.clone() {
        *counts.entry(short(dependency)).or_default() += 1;
    }
    let heading = |dependency: &'a Dependency| match counts[&short(dependency)] {
        1 => (dependency, short(dependency)),
        _ => (dependency, format!("{} {dependency}", dependency.kind())),
    };
    dependencies.map(heading).collect()
}

/// Versions from old to new, and after them what is none, such as a branch.
pub(super) fn by_version(one: Option<&str>, other: Option<&str>) -> Ordering {
    let parse = |text: Option<&str>| {
        let last = text?.rsplit('/').next()?;
        ModuleVersion::parse(last).filter(|_| last.contains('.'))
    };
    let order = match (parse(one), parse(other)) {
        (Some(one), Some(other)) => one.order(&other),
        (one, other) => one.is_none().cmp(&other.is_none()),
    };
    order.then(one.cmp(&other))
}

pub(super) fn location_as_json(at: &Location) -> Value {
    json!({ "package": at.package, "file": at.file, "line": at.line })
}

/// A warning about an address that means nothing in any root.
pub fn unused<T>(subject: &Subject, usages: &[Usage<T>]) -> Diagnostic {
    let typed = subject.typed.to_string();
    let others = BTreeSet::from_iter(usages.iter().flat_map(|usage| &usage.others));
    let others = Vec::from_iter(others.into_iter().map(Dependency::short));
    let warning = Diagnostic::warning("Not in use", format!("No root uses {typed}."));
    match closest_address(&typed, others.iter().map(String::as_str)) {
        Some(name) => warning.hint(format!("did you mean {name}?")),
        None => warning.hint("`tfinit outdated` lists the providers and module packages"),
    }
}

/// The last word of a report that problems may have left with gaps.
pub fn incomplete(failed_roots: usize) -> String {
    format!(
        "\nThis may be incomplete, because of the errors in {}.\n",
        counted(failed_roots, "root")
    )
}
