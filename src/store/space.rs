//! How much removing files frees. A file with several hard links frees its bytes only with the last of them.

use std::collections::HashMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::os;

/// The files that are removed. Links between them count, so the spaces of all roots are merged before they are summed.
#[derive(Default)]
pub struct Space(HashMap<FileId, Links>);

#[derive(PartialEq, Eq, Hash)]
enum FileId {
    Inode((u64, u64)),
    Path(PathBuf),
}

#[derive(Clone, Copy, Default)]
struct Links {
    bytes: u64,
    removed: u64,
    /// The most that any look has counted, as the first look precedes every removal.
    all: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Freed {
    pub bytes: u64,
    /// Of files that other hard links keep on the disk, each counted once.
    pub still_linked_bytes: u64,
}

impl Space {
    /// Of all at and below `path`. No link is followed.
    pub fn of(path: &Path) -> Self {
        let mut space = Self::default();
        for entry in WalkDir::new(path)
            .follow_root_links(false)
            .into_iter()
            .flatten()
        {
            if let Some(metadata) = entry.metadata().ok().filter(Metadata::is_file) {
                let (id, all) = identify(entry.path(), &metadata);
                let links = Links {
                    bytes: metadata.len(),
                    removed: 1,
                    all,
                };
                space.add(id, links);
            }
        }
        space
    }

    pub fn merge(&mut self, other: Self) {
        for (id, links) in other.0 {
            self.add(id, links);
        }
    }

    fn add(&mut self, id: FileId, more: Links) {
        let links = self.0.entry(id).or_default();
        links.bytes = more.bytes;
        links.removed += more.removed;
        links.all = links.all.max(more.all);
    }

    pub fn freed(&self) -> Freed {
        let mut freed = Freed::default();
        for links in self.0.values() {
            match links.removed >= links.all {
                true => freed.bytes += links.bytes,
                false => freed.still_linked_bytes += links.bytes,
            }
        }
        freed
    }
}

/// With the number of its hard links.
fn identify(path: &Path, metadata: &Metadata) -> (FileId, u64) {
    match os::identity_of(path, metadata) {
        Some(identity) => (FileId::Inode(identity.file), identity.hard_links),
        None => (FileId::Path(path.to_owned()), 1),
    }
}
