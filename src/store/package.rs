//! A package in the store, named by the digest of its entries.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::{Cache, read_and_mark_used};
use super::case::Case;
use super::disk;
pub use super::entry::{Entry, FileFacts, Kind};
pub use super::entry_name::native_path;
use super::index::Index;
use super::layout::{Bucket, FILES, INDEX, PACK};
use super::namesakes;
use super::pack::Pack;
use crate::model::digest::Digest;
use crate::model::package_hash::PackageHash;

#[derive(Clone, Debug)]
pub struct Package {
    pub id: Digest,
    /// Sorted by path, so a folder precedes what it holds.
    pub entries: Arc<[Entry]>,
    /// See [`Index::order`].
    order: Vec<usize>,
    /// How names are looked up. It is no part of the package's identity.
    pub(super) case: Case,
    pub(super) storage: Storage,
}

/// The id is the same either way.
#[derive(Clone, Debug)]
pub(super) enum Storage {
    /// Each entry lies in this folder, so that files can be linked to.
    Loose(PathBuf),
    Packed(Pack),
}

/// How a stored package is checked before it is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verification {
    /// Only files whose seal is broken are hashed again.
    Seals,
    /// Every file is hashed again.
    Content,
}

/// The id is the digest of the entries, so it alone tells packages apart.
impl PartialEq for Package {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Package {}

impl Hash for Package {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Package {
    /// Returns `None` if the package is missing or damaged. A loose one serves every use, so it is preferred.
    pub fn load(cache: &Cache, id: Digest, verification: Verification) -> Option<Self> {
        [Bucket::Packages, Bucket::Packs]
            .into_iter()
            .find_map(|bucket| Self::load_from(cache, bucket, id, verification))
    }

    pub(super) fn load_from(
        cache: &Cache,
        bucket: Bucket,
        id: Digest,
        verification: Verification,
    ) -> Option<Self> {
        cache.bases().find_map(|base| {
            let folder = bucket.entry(base, id);
            let index = read_and_mark_used(&folder.join(INDEX))?;
            let package = Self::from_index(&folder, id, &index)?;
            package.is_whole(verification).then_some(package)
        })
    }

    pub(super) fn from_index(folder: &Path, id: Digest, index: &[u8]) -> Option<Self> {
        let index = Index::decode(index).filter(|index| index.id() == id)?;
        Some(Self::in_folder(folder, id, index))
    }

    pub(super) fn in_folder(folder: &Path, id: Digest, index: Index) -> Self {
        let storage = match index.layout {
            None => Storage::Loose(folder.join(FILES)),
            Some(layout) => Storage::Packed(Pack {
                path: folder.join(PACK),
                layout,
            }),
        };
        Self {
            id,
            entries: index.entries.into(),
            order: index.order,
            case: Case::Matters,
            storage,
        }
    }

    /// The same package, in which a path is looked up as on such a disk.
    pub fn looked_up_by(self: &Arc<Self>, case: Case) -> Arc<Self> {
        match case == self.case {
            true => self.clone(),
            false => Arc::new(Self {
                case,
                ..Self::clone(self)
            }),
        }
    }

    /// Positions in an order in which adding the entries gives this very package again.
    pub fn in_order_of_arrival(&self) -> Vec<usize> {
        match self.order.is_empty() {
            true => (0..self.entries.len()).collect(),
            false => namesakes::groups(&self.entries, &self.order).concat(),
        }
    }

    /// The names that a disk which ignores case would hold, each with the position of its content.
    pub fn survivors_without_case(&self) -> Vec<(Vec<u8>, usize)> {
        namesakes::survivors(&self.entries, &self.order)
    }

    pub(super) fn is_whole(&self, verification: Verification) -> bool {
        match &self.storage {
            Storage::Packed(pack) => {
                (verification == Verification::Seals && pack.is_sealed(self.id))
                    || pack.has_content(self.id, &self.entries)
            }
            Storage::Loose(folder) => self.entries.iter().all(|entry| {
                let path = folder.join(entry.path());
                match &entry.kind {
                    Kind::Folder => fs::symlink_metadata(path).is_ok_and(|found| found.is_dir()),
                    Kind::File(facts) => is_loose_file(&path, *facts, verification),
                    Kind::Link(target) => {
                        fs::read_link(path).is_ok_and(|found| found == native_path(target))
                    }
                }
            }),
        }
    }

    /// The folder that holds the files, unless they are packed.
    pub fn loose_folder(&self) -> Option<&Path> {
        match &self.storage {
            Storage::Loose(folder) => Some(folder),
            Storage::Packed(_) => None,
        }
    }

    /// The bytes of the entry at `position`, which must be a file.
    pub fn open_file(&self, position: usize) -> io::Result<io::Take<File>> {
        let entry = &self.entries[position];
        let Kind::File(facts) = entry.kind else {
            return Err(io::Error::other("it is not a regular file"));
        };
        let file = match &self.storage {
            Storage::Loose(folder) => File::open(folder.join(entry.path()))?,
            Storage::Packed(pack) => pack.open_at(position)?,
        };
        Ok(file.take(facts.size))
    }

    pub fn read_file(&self, position: usize) -> io::Result<Vec<u8>> {
        let mut file = self.open_file(position)?;
        let mut bytes = vec![0; usize::try_from(file.limit()).map_err(io::Error::other)?];
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn regular_files(&self) -> impl Iterator<Item = (Cow<'_, str>, FileFacts)> {
        self.entries.iter().filter_map(|entry| match entry.kind {
            Kind::File(facts) => Some((String::from_utf8_lossy(&entry.name), facts)),
            _ => None,
        })
    }

    /// The `h1:` that the package has as a folder.
    pub fn h1(&self) -> PackageHash {
        let files: Vec<_> = self.regular_files().collect();
        PackageHash::of_files(files.iter().map(|(name, facts)| (&**name, facts.digest)))
    }

    /// The sorted names in each folder. The top is `.`.
    pub fn listings(&self) -> BTreeMap<String, Vec<String>> {
        let mut listings = BTreeMap::from([(".".to_owned(), Vec::new())]);
        for entry in self.entries.iter() {
            let path = String::from_utf8_lossy(&entry.name);
            let (parent, name) = path.rsplit_once('/').unwrap_or((".", &path));
            listings
                .entry(parent.to_owned())
                .or_default()
                .push(name.to_owned());
            if matches!(entry.kind, Kind::Folder) {
                listings.entry(path.into_owned()).or_default();
            }
        }
        listings
    }

    /// Where in `entries` the one with exactly this name is.
    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.entries
            .binary_search_by(|entry| entry.name.as_slice().cmp(name))
            .ok()
    }

    pub fn file(&self, name: &str) -> Option<FileFacts> {
        match self.entries[self.position(name.as_bytes())?].kind {
            Kind::File(facts) => Some(facts),
            Kind::Folder | Kind::Link(_) => None,
        }
    }
}

/// Whether the file at `path` is the one of `facts`. If only its seal is broken, the seal is renewed.
fn is_loose_file(path: &Path, facts: FileFacts, verification: Verification) -> bool {
    let Ok(metadata) = fs::symlink_metadata(path) else {
        return false;
    };
    let is_sealed = facts.is_sealed(&metadata);
    if is_sealed && verification == Verification::Seals {
        return true;
    }
    let has_content = metadata.is_file()
        && metadata.len() == facts.size
        && disk::hash_file(path).is_ok_and(|digest| digest == facts.digest);
    if !has_content {
        return false;
    }
    if is_sealed || facts.seal(path).is_ok() {
        return true;
    }
    // In a read-only cache the file is hashed each time, and a program must still be executable.
    disk::mode_of(&metadata).is_none_or(|mode| mode & 0o100 == facts.mode & 0o100)
}
