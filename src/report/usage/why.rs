//! Each root that uses a dependency, with a tree of the calls that lead to it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::names::{by_version, headings, location_as_json};
use super::table::Table;
use crate::model::module_source::ModuleSource;
use crate::plan::usage::{Chain, Dependency, Link};
use crate::report::wording::counted;

/// Nearly every module requires a cloud's provider, so among several roots each shows only this many chains to one.
const MOST_PROVIDER_CHAINS: usize = 3;

type ByRoot<'a> = BTreeMap<&'a str, Vec<&'a Chain>>;

pub struct Report<'a>(BTreeMap<&'a Dependency, ByRoot<'a>>);

impl<'a> Report<'a> {
    pub fn new(found: impl Iterator<Item = (&'a str, &'a Chain)>) -> Self {
        let mut all: BTreeMap<_, ByRoot<'a>> = BTreeMap::new();
        for (root, chain) in found {
            let by_root = all.entry(&chain.dependency).or_default();
            by_root.entry(root).or_default().push(chain);
        }
        Self(all)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn table(&self) -> String {
        let headings = headings(self.0.keys().copied());
        let section = |(dependency, by_root): (&&Dependency, &ByRoot<'a>)| {
            let most = match dependency {
                Dependency::Provider(_) if by_root.len() > 1 => MOST_PROVIDER_CHAINS,
                _ => usize::MAX,
            };
            let mut table = Table::default();
            table.row(&["ROOT AND CALLS", "VERSION", "AT"]);
            for (root, chains) in by_root {
                table.row(&[root]);
                add_tree(&mut table, chains, most);
            }
            table.row(&[]);
            let roots = counted(by_root.len(), "root");
            table.row(&[&format!("{} is used by {roots}.", headings[dependency])]);
            let mut text = table.render() + &spread(by_root);
            if by_root.values().any(|chains| chains.len() > most) {
                text += "`tfinit why ADDRESS DIR` shows every chain of the one root in DIR.\n";
            }
            text
        };
        self.0.iter().map(section).collect::<Vec<_>>().join("\n")
    }

    pub fn json(&self, failed_roots: &[&str]) -> String {
        let mut uses = Vec::new();
        for (dependency, by_root) in &self.0 {
            for (root, chains) in by_root {
                uses.extend(chains.iter().map(|chain| {
                    json!({
                        "kind": dependency.kind(),
                        "address": dependency.to_string(),
                        "root": root,
                        "version": chain.version,
                        "chain": chain.links.iter().map(link_as_json).collect::<Vec<_>>(),
                    })
                }));
            }
        }
        let document = json!({ "format_version": 1, "uses": uses, "failed_roots": failed_roots });
        format!("{document:#}\n")
    }
}

/// How many roots use each version, if there is more than one.
fn spread(by_root: &ByRoot<'_>) -> String {
    let mut users: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (root, chains) in by_root {
        for version in chains.iter().filter_map(|chain| chain.version.as_deref()) {
            users.entry(version).or_default().insert(root);
        }
    }
    let mut users: Vec<_> = users.into_iter().collect();
    users.sort_by(|one, other| by_version(Some(one.0), Some(other.0)));
    let mut table = Table::default();
    for (version, roots) in users.iter().filter(|_| users.len() > 1) {
        table.row(&[&format!("  {version}"), &counted(roots.len(), "root")]);
    }
    table.render()
}

/// Chains share the rows of the calls that they have in common.
fn add_tree(table: &mut Table, chains: &[&Chain], most: usize) {
    let is_unconstrained =
        |chain: &Chain| (chain.links.last()).is_none_or(|last| last.constraints.is_none());
    let mut shown: Vec<_> = chains.iter().copied().enumerate().collect();
    shown.sort_by_key(|(_, chain)| (is_unconstrained(chain), chain.links.len()));
    shown.truncate(most);
    shown.sort_by_key(|(position, _)| *position);
    let mut above: &[Link] = &[];
    for (_, Chain { links, .. }) in &shown {
        let pairs = links.iter().zip(above);
        let common = pairs.take_while(|(one, other)| one == other).count();
        for (depth, link) in links.iter().enumerate().skip(common) {
            let name = format!("{}{}", "  ".repeat(depth + 1), label(link));
            table.row(&[&name, &version(link), &link.at.to_string()]);
        }
        above = links;
    }
    if shown.len() < chains.len() {
        let more = counted(chains.len() - shown.len(), "more chain");
        table.row(&[&format!("  and {more}")]);
    }
}

/// With the folder that it takes of a package.
fn label(link: &Link) -> String {
    let subdir = match &link.source {
        Some(ModuleSource::Registry { subdir, .. }) => subdir,
        Some(ModuleSource::Remote(remote)) => &remote.subdir,
        Some(ModuleSource::Local(_)) | None => "",
    };
    match subdir {
        "" | "." => link.name.clone(),
        _ => format!("{} //{subdir}", link.name),
    }
}

fn version(link: &Link) -> String {
    match (&link.version, &link.constraints) {
        (Some(version), Some(asked)) if version != asked => format!("{version} ({asked})"),
        (Some(version), _) => version.clone(),
        (None, Some(asked)) => format!("({asked})"),
        (None, None) => String::new(),
    }
}

fn link_as_json(link: &Link) -> Value {
    let mut members = location_as_json(&link.at);
    members["name"] = json!(link.name);
    members["source"] = json!(link.source.as_ref().map(ToString::to_string));
    members["version"] = json!(link.version);
    members["constraints"] = json!(link.constraints);
    members
}
