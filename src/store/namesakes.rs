//! Namesakes are entries whose names differ only in case. A disk that ignores case holds one of them.
//!
//! A package keeps them all, so that it is the same on every machine. It also keeps the order in which they arrived,
//! since that decides which one such a disk would hold.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::case::folded;
use super::entry::{Entry, Kind};
use super::entry_name::{parent_of, prefix_of};

/// The names that a package under construction was given, by their folded spelling.
#[derive(Default)]
pub(super) struct Arrivals(HashMap<Vec<u8>, Vec<Vec<u8>>>);

impl Arrivals {
    /// Whether `name` has a namesake.
    pub fn note(&mut self, name: &[u8]) -> bool {
        let names = self.0.entry(folded(name)).or_default();
        if names.last().is_none_or(|last| last != name) {
            names.push(name.to_vec());
        }
        names.len() > 1
    }

    /// git writes in the order of names. It removes a file that is in the way, so the last one's spelling stays too.
    pub fn order_as_checkout(&mut self, is_file: impl Fn(&[u8]) -> bool) {
        for names in self.0.values_mut().filter(|names| names.len() > 1) {
            names.sort();
            if names.iter().all(|name| is_file(name)) {
                names.insert(0, names[names.len() - 1].clone());
            }
        }
    }

    /// The positions of namesakes in `entries`, in the order of arrival. Those that came sorted are left out.
    pub fn into_order(self, entries: &[Entry]) -> Vec<usize> {
        let groups = self.0.into_iter();
        let unsorted: BTreeMap<_, _> = groups.filter(|(_, names)| !names.is_sorted()).collect();
        let position = |name: Vec<u8>| entries.binary_search_by(|entry| entry.name.cmp(&name)).ok();
        let names = unsorted.into_values().flatten();
        names.filter_map(position).collect()
    }
}

/// Positions in `entries`: each with its namesakes, as they arrived. A folder's group precedes those of its entries.
pub(super) fn groups(entries: &[Entry], order: &[usize]) -> Vec<Vec<usize>> {
    let ordered: HashSet<_> = order.iter().collect();
    let others = (0..entries.len()).filter(|position| !ordered.contains(position));
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for position in others.chain(order.iter().copied()) {
        let group = groups.entry(folded(&entries[position].name));
        group.or_default().push(position);
    }
    groups.into_values().collect()
}

/// What a disk that ignores case holds once all entries were written: each name, and the position of its content.
///
/// Folders merge. A file that is written over another keeps the earlier spelling. Otherwise the later entry replaces
/// the earlier one, except that a link never replaces a folder, which is git's rule.
pub(super) fn survivors(entries: &[Entry], order: &[usize]) -> Vec<(Vec<u8>, usize)> {
    let mut folders: HashMap<&[u8], Vec<u8>> = HashMap::from([(&b""[..], Vec::new())]);
    let mut survivors = Vec::new();
    for group in groups(entries, order) {
        let mut held: Option<(Vec<u8>, usize)> = None;
        let mut merged = Vec::new();
        for position in group {
            let Entry { name, kind } = &entries[position];
            let parent = parent_of(name);
            let Some(folder) = folders.get(parent) else {
                continue;
            };
            let earlier = held.as_mut().map(|(_, at)| (&entries[*at].kind, at));
            match (earlier, kind) {
                (Some((Kind::Folder, _)), Kind::Folder | Kind::Link(_)) => {}
                (Some((Kind::File(_), content)), Kind::File(_)) => *content = position,
                _ => {
                    let own_name = &name[prefix_of(parent).len()..];
                    held = Some(([&prefix_of(folder), own_name].concat(), position));
                    merged.clear();
                }
            }
            if matches!(kind, Kind::Folder) {
                merged.push(&name[..]);
            }
        }
        if let Some((name, position)) = held {
            folders.extend(merged.into_iter().map(|folder| (folder, name.clone())));
            survivors.push((name, position));
        }
    }
    survivors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::entry::listed;

    /// Each survivor as `NAME`, or as `NAME=ENTRY` if it has another entry's content.
    fn held(arriving: &str, is_checkout: bool) -> String {
        let mut entries = listed(arriving);
        let mut arrivals = Arrivals::default();
        for entry in &entries {
            arrivals.note(&entry.name);
        }
        if is_checkout {
            let is_file = |entry: &&Entry| matches!(entry.kind, Kind::File(_));
            let files = || entries.iter().filter(is_file);
            arrivals.order_as_checkout(|name| files().any(|file| file.name == name));
        }
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        entries.dedup_by(|one, other| one.name == other.name);
        let show = |(name, position): (Vec<u8>, usize)| match &entries[position].name {
            same if *same == name => name,
            other => [&name[..], other].join(&b'='),
        };
        let found = survivors(&entries, &arrivals.into_order(&entries));
        let shown: Vec<_> = found.into_iter().map(show).collect();
        String::from_utf8(shown.join(&b' ')).unwrap()
    }

    #[test]
    fn an_archives_later_file_is_written_over_the_earlier_one() {
        assert_eq!(held("A a", false), "A=a");
        assert_eq!(held("a A", false), "a=A");
        assert_eq!(held("a A a", false), "a");
        assert_eq!(held("d/ d/x D/ D/X D/y", false), "d d/x=D/X d/y=D/y");
    }

    #[test]
    fn a_checkout_ends_as_gits_own() {
        assert_eq!(held("a A", true), "a");
        assert_eq!(held("D/ D/x d/ d/X d/y", true), "D D/X=d/X D/y=d/y");
        assert_eq!(held("F/ F/x f G g/ g/x", true), "f g g/x");
        assert_eq!(held("D/ D/x d>.. L>.. l/ l/x", true), "D D/x l l/x");
        assert_eq!(held("L>x l M m>x", true), "l m");
    }
}
