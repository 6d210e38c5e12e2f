//! Follows paths through a package's entries, as the system would through a copy of it.

use std::ops::Range;
use std::path::PathBuf;

use super::case::{Case, folded};
use super::entry_name::{parent_of, prefix_of};
use super::package::{Kind, Package, native_path};
use crate::model::limits;

/// Where a path leads once its links have been followed.
#[derive(Debug, PartialEq)]
pub enum Destination {
    /// With the folder's name, which is empty for the top.
    Folder(Vec<u8>),
    /// With the file's position among the entries.
    File(usize),
    /// An absolute path, or one that climbs out from the package's top.
    Outside(PathBuf),
    Nowhere,
}

impl Package {
    pub fn follow(&self, path: &[u8]) -> Destination {
        self.trace(path, &mut drop)
    }

    /// Like `follow`. `passed` is given the position of each entry on the way, the last one included.
    pub fn trace(&self, path: &[u8], passed: &mut dyn FnMut(usize)) -> Destination {
        let mut pending: Vec<&[u8]> = parts_backwards(path).collect();
        let mut folder: &[u8] = b"";
        let mut links = 0;
        while let Some(part) = pending.pop() {
            if part == b".." {
                if folder.is_empty() {
                    return outside(part, &pending);
                }
                folder = parent_of(folder);
                continue;
            }
            let Some(position) = self.child(folder, part) else {
                return Destination::Nowhere;
            };
            passed(position);
            let entry = &self.entries[position];
            match &entry.kind {
                Kind::Folder => folder = &entry.name,
                Kind::File(_) if pending.is_empty() => return Destination::File(position),
                Kind::Link(target) if native_path(target).has_root() => {
                    return outside(target, &pending);
                }
                Kind::Link(target) if links < limits::LINKS.most => {
                    links += 1;
                    pending.extend(parts_backwards(target));
                }
                Kind::File(_) | Kind::Link(_) => return Destination::Nowhere,
            }
        }
        Destination::Folder(folder.to_vec())
    }

    /// The position of the entry `name` in `folder`.
    pub fn child(&self, folder: &[u8], name: &[u8]) -> Option<usize> {
        let exact = self.position(&[&prefix_of(folder), name].concat());
        if exact.is_some() || self.case == Case::Matters {
            return exact;
        }
        let name = folded(name);
        self.children(folder)
            .find(|(_, found)| folded(found) == name)
            .map(|(position, _)| position)
    }

    /// The position and the own name of each entry directly in `folder`.
    pub fn children(&self, folder: &[u8]) -> impl Iterator<Item = (usize, &[u8])> + use<'_> {
        let skipped = prefix_of(folder).len();
        self.below(folder)
            .map(move |position| (position, &self.entries[position].name[skipped..]))
            .filter(|(_, name)| !name.contains(&b'/'))
    }

    /// The positions of all entries below `folder`, at any depth.
    pub fn below(&self, folder: &[u8]) -> Range<usize> {
        let prefix = prefix_of(folder);
        let start = self.entries.partition_point(|entry| entry.name < prefix);
        let count = self.entries[start..].partition_point(|entry| entry.name.starts_with(&prefix));
        start..start + count
    }
}

fn parts_backwards(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    path.rsplit(|&byte| byte == b'/')
        .filter(|part| !matches!(*part, b"" | b"."))
}

fn outside(start: &[u8], pending: &[&[u8]]) -> Destination {
    let mut path = native_path(start).into_owned();
    path.extend(pending.iter().rev().map(|part| native_path(part)));
    Destination::Outside(path)
}
