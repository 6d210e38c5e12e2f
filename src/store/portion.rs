//! The entries of a package that one copy gets.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::lookup::Destination;
use super::package::{Entry, Kind, Package, native_path};
use crate::config::file_names;
use crate::format::sparse_marker::{self, FileNeeds};
use crate::model::{file_name, slash_path};

#[derive(Clone)]
pub struct Portion {
    pub package: Arc<Package>,
    /// `None` for the whole package.
    part: Option<Part>,
}

#[derive(Clone)]
struct Part {
    positions: BTreeSet<usize>,
    marker: Vec<u8>,
}

impl Portion {
    pub fn whole(package: Arc<Package>) -> Self {
        Self {
            package,
            part: None,
        }
    }

    /// What meets `needs`, and a marker file with these bytes. If that is everything, there is no marker.
    pub fn sparse(package: Arc<Package>, needs: &FileNeeds, marker: Vec<u8>) -> Self {
        let has_such_a_file = package.child(b"", sparse_marker::NAME.as_bytes()).is_some();
        let positions = select(&package, needs)
            .filter(|positions| positions.len() < package.entries.len() && !has_such_a_file);
        Self {
            part: positions.map(|positions| Part { positions, marker }),
            package,
        }
    }

    /// Each with its position in the package. A folder precedes what it holds.
    pub fn entries(&self) -> Vec<(usize, &Entry)> {
        let entries = &self.package.entries;
        match &self.part {
            None => entries.iter().enumerate().collect(),
            Some(part) => part
                .positions
                .iter()
                .map(|&at| (at, &entries[at]))
                .collect(),
        }
    }

    pub(super) fn entry(&self, name: &[u8]) -> Option<(usize, &Entry)> {
        let position = self.package.position(name)?;
        let part = self.part.as_ref();
        part.is_none_or(|part| part.positions.contains(&position))
            .then(|| (position, &self.package.entries[position]))
    }

    pub fn marker(&self) -> Option<&[u8]> {
        Some(&self.part.as_ref()?.marker)
    }

    pub fn empty_files(&self) -> usize {
        let is_empty = |entry: &Entry| matches!(entry.kind, Kind::File(facts) if facts.size == 0);
        let entries = self.entries().into_iter();
        entries.filter(|(_, entry)| is_empty(entry)).count()
    }
}

/// The positions of the entries that meet `needs`. `None` stands for all of them.
pub fn select(package: &Package, needs: &FileNeeds) -> Option<BTreeSet<usize>> {
    let mut selected = BTreeSet::new();
    let mut pending: Vec<Vec<u8>> = Vec::new();
    for path in &needs.paths {
        // The engines fold `..` first, and the system follows links first.
        pending.push(file_name::to_bytes(path).into_owned());
        pending.push(file_name::to_bytes(&slash_path::clean(path)).into_owned());
    }
    for module in &needs.modules {
        let Destination::Folder(folder) =
            trace(package, &file_name::to_bytes(module), &mut selected)?
        else {
            continue;
        };
        for (position, name) in package.children(&folder) {
            let entry = &package.entries[position];
            let name = file_name::to_text(native_path(name).as_os_str());
            if file_names::may_be_configuration(&name) && !matches!(entry.kind, Kind::Folder) {
                pending.push(entry.name.clone());
            }
        }
    }

    let mut whole_folders = BTreeSet::new();
    while let Some(path) = pending.pop() {
        let Destination::Folder(folder) = trace(package, &path, &mut selected)? else {
            continue;
        };
        if folder.is_empty() {
            return None;
        }
        let below = package.below(&folder);
        if whole_folders.insert(folder) {
            let links = package.entries[below.clone()]
                .iter()
                .filter(|entry| matches!(entry.kind, Kind::Link(_)));
            pending.extend(links.map(|entry| entry.name.clone()));
            selected.extend(below);
        }
    }
    Some(selected)
}

/// Selects each folder and link on the way, so that the path leads to the same place in the copy.
///
/// `None` if it climbs out of the package, from where it may come back to any entry.
fn trace(package: &Package, path: &[u8], selected: &mut BTreeSet<usize>) -> Option<Destination> {
    let destination = package.trace(path, &mut |position| {
        selected.insert(position);
    });
    match destination {
        Destination::Outside(path) if !path.has_root() => None,
        destination => Some(destination),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::store::entry::listed;
    use crate::store::index::Index;

    fn package(listing: &str) -> Package {
        let mut entries = listed(listing);
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        let index = Index {
            entries,
            ..Index::default()
        };
        Package::in_folder(Path::new("none"), index.id(), index)
    }

    fn selected(listing: &str, modules: &[&str], paths: &[&str]) -> String {
        let package = package(listing);
        let set = |names: &[&str]| names.iter().map(|name| name.to_string()).collect();
        let needs = FileNeeds {
            modules: set(modules),
            paths: set(paths),
        };
        let Some(positions) = select(&package, &needs) else {
            return "all".to_owned();
        };
        let name = |position: usize| String::from_utf8_lossy(&package.entries[position].name);
        let names: Vec<_> = positions.into_iter().map(name).collect();
        names.join(" ")
    }

    #[test]
    fn a_module_gets_the_configuration_of_both_engines_and_its_parents() {
        let listing = "m/ m/a/ m/a/x.tf m/a/y.tofu m/a/z.tf.json m/a/README.md m/a/d.tf/ m/a/d.tf/f m/a.tf m/b/";
        assert_eq!(
            selected(listing, &["m/a"], &[]),
            "m m/a m/a/x.tf m/a/y.tofu m/a/z.tf.json"
        );
        assert_eq!(selected("a.tf b.md e/ e/a.tf", &[""], &[]), "a.tf");
    }

    #[test]
    fn a_folder_comes_with_all_below_it_and_without_its_namesakes() {
        let listing = "t/ t-old/ t-old/f t.md t/f t/u/ t/u/g t0";
        assert_eq!(selected(listing, &[], &["t"]), "t t/f t/u t/u/g");
        assert_eq!(selected(listing, &[], &["t/.."]), "all");
        assert_eq!(selected(listing, &[], &["t/missing"]), "t");
    }

    #[test]
    fn links_come_with_all_that_they_lead_to() {
        let listing = "m/ m/v.tf>../hop/v.tf hop>real real/ real/v.tf real/other \
                       t/ t/l>../u t/loop>loop t/out>/etc t/up>. u/ u/f u/back>../t spare";
        assert_eq!(
            selected(listing, &["m"], &[]),
            "hop m m/v.tf real real/v.tf"
        );
        assert_eq!(
            selected(listing, &[], &["t"]),
            "t t/l t/loop t/out t/up u u/back u/f"
        );
        assert_eq!(selected("t/ t/top>.. f", &[], &["t"]), "all");
        assert_eq!(selected("back>../key/f f", &[], &["back"]), "all");
    }

    #[test]
    fn a_parent_after_a_link_is_placed_in_both_readings() {
        let listing = "m/ m/f m/l>../a/b a/ a/b/ a/f a/g";
        assert_eq!(selected(listing, &[], &["m/l/../f"]), "a a/b a/f m m/f m/l");
    }
}
