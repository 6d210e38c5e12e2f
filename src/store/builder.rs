//! Collects a package's files in a temporary folder, and publishes them to the store in one rename.
//!
//! Links are made last and every parent is made as a real folder, so no entry can be written through a link.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::case::Case;
use super::disk;
use super::entry_name::{native_path, normalise};
use super::error::{EntryFault, PackageError};
use super::index::Index;
use super::layout::{Bucket, FILES, INDEX, PACK};
use super::namesakes::Arrivals;
use super::pack::GrowingPack;
use super::package::{Entry, FileFacts, Kind, Package, Verification};
use super::scratch::Scratch;
use super::stream::{self, Chunk};
use crate::model::digest::Digest;
use crate::model::file_error::{FileError, IoContext};
use crate::model::limits::{self, Limit};
use crate::model::package_hash::PackageHash;

/// How messages about limits name what is being built.
const SUBJECT: &str = "The package";

pub struct PackageBuilder {
    folder: Scratch,
    files: PathBuf,
    entries: BTreeMap<Vec<u8>, Kind>,
    arrivals: Arrivals,
    /// `None` if each file is written to `files`.
    pack: Option<GrowingPack>,
    limit: Limit,
    /// These two count everything offered, so an archive cannot evade a limit by repeating one name.
    bytes_offered: u64,
    entries_offered: u64,
    chunk: Chunk,
}

impl PackageBuilder {
    /// For a package whose files lie loose, so that they can be linked to.
    ///
    /// It is packed after all if the cache's disk cannot tell two of its names apart.
    pub fn new(cache: &Cache, limit: Limit) -> Result<Self, PackageError> {
        let builder = Self::empty(cache, limit)?;
        disk::create_folder(&builder.files)?;
        Ok(builder)
    }

    /// For a package whose files are only ever copied.
    pub fn packed(cache: &Cache, limit: Limit) -> Result<Self, PackageError> {
        let mut builder = Self::empty(cache, limit)?;
        builder.pack = Some(GrowingPack::create(builder.folder.path().join(PACK))?);
        Ok(builder)
    }

    fn empty(cache: &Cache, limit: Limit) -> Result<Self, PackageError> {
        let folder = cache.scratch()?;
        disk::create_folder(folder.path())?;
        Ok(Self {
            files: folder.path().join(FILES),
            folder,
            entries: BTreeMap::new(),
            arrivals: Arrivals::default(),
            pack: None,
            limit,
            bytes_offered: 0,
            entries_offered: 0,
            chunk: Chunk::default(),
        })
    }

    /// The folder for a program that writes the files itself. `adopt` then takes them in.
    ///
    /// Nothing may have been added yet. Packing would write each file again, so the package stays loose.
    pub fn work_tree(&mut self) -> Result<PathBuf, FileError> {
        if let Some(pack) = self.pack.take() {
            pack.discard()?;
            disk::create_folder(&self.files)?;
        }
        Ok(self.files.clone())
    }

    /// Where a loose package's files lie until it is published.
    #[cfg(any(test, feature = "internals"))]
    pub fn files(&self) -> &Path {
        &self.files
    }

    /// Refuses `bytes` more if they would pass the limit, before any work is spent on them.
    ///
    /// A declared size may be false, so `add_file` still counts what it writes.
    pub fn check_declared_size(&self, bytes: u64) -> Result<(), PackageError> {
        let total = self.bytes_offered.saturating_add(bytes);
        Ok(self.limit.check(total, SUBJECT)?)
    }

    pub fn add_folder(&mut self, name: &[u8]) -> Result<(), PackageError> {
        let name = self.admit(name)?;
        self.make_folder(&name)
    }

    pub fn add_link(&mut self, name: &[u8], target: &[u8]) -> Result<(), PackageError> {
        let name = self.admit(name)?;
        if name.is_empty() || self.entries.contains_key(&name) {
            return Err(clash(&name, "link"));
        }
        self.arrive(&name)?;
        self.entries.insert(name, Kind::Link(target.to_vec()));
        Ok(())
    }

    /// Returns the digest of the content. A later file of the same name replaces this one.
    pub fn add_file(
        &mut self,
        name: &[u8],
        mode: u32,
        content: &mut dyn Read,
    ) -> Result<Digest, PackageError> {
        let name = self.admit(name)?;
        self.arrive(&name)?;
        let path = self.files.join(native_path(&name));
        match self.entries.get(&name) {
            None if !name.is_empty() => {}
            Some(Kind::File(_)) if self.pack.is_some() => {}
            Some(Kind::File(_)) => disk::remove(&path)?,
            _ => return Err(clash(&name, "file")),
        }
        let mut size = 0;
        let admit = |length| {
            size += length as u64;
            self.bytes_offered += length as u64;
            Ok(self.limit.check(self.bytes_offered, SUBJECT)?)
        };
        let digest = match &mut self.pack {
            Some(pack) => pack.append(&name, content, &mut self.chunk, admit)?,
            None => {
                let mut file = disk::create_file(&path, 0o600)?;
                stream::write_and_hash(content, &mut file, &path, &mut self.chunk, admit)?
            }
        };
        let mode = usable_mode(mode);
        self.entries
            .insert(name, Kind::File(FileFacts { size, mode, digest }));
        Ok(digest)
    }

    /// Changes the mode of a file that was added, since a zip tells its modes only at its end.
    pub fn set_mode(&mut self, name: &[u8], mode: u32) {
        if let Ok(name) = normalise(name)
            && let Some(Kind::File(facts)) = self.entries.get_mut(&name)
        {
            facts.mode = usable_mode(mode);
        }
    }

    /// For an entry of `size` bytes that a program has written into `work_tree()`.
    pub(super) fn add_in_place(
        &mut self,
        name: Vec<u8>,
        kind: Kind,
        size: u64,
    ) -> Result<(), PackageError> {
        self.count_entry()?;
        self.bytes_offered += size;
        self.arrivals.note(&name);
        self.entries.insert(name, kind);
        Ok(())
    }

    /// Has names that differ only in case count as git would have written them, whatever order they were added in.
    pub fn order_as_checkout(&mut self) {
        let is_file = |name: &[u8]| matches!(self.entries.get(name), Some(Kind::File(_)));
        self.arrivals.order_as_checkout(is_file);
    }

    /// The `h1:` that the package has as a folder.
    pub fn h1(&self) -> PackageHash {
        let mut files = Vec::new();
        for (name, kind) in &self.entries {
            if let Kind::File(facts) = kind {
                files.push((String::from_utf8_lossy(name), facts.digest));
            }
        }
        PackageHash::of_files(files.iter().map(|(name, digest)| (&**name, *digest)))
    }

    pub fn publish(self, cache: &Cache) -> Result<Package, PackageError> {
        let entries: Vec<Entry> = self
            .entries
            .into_iter()
            .map(|(name, kind)| Entry { name, kind })
            .collect();
        let order = self.arrivals.into_order(&entries);
        let mut index = Index {
            entries,
            order,
            layout: None,
        };
        let id = index.id();
        let bucket = match self.pack {
            Some(pack) => {
                index.layout = Some(pack.finish(&index.entries, id)?);
                Bucket::Packs
            }
            None => {
                finish_loose(&self.files, &index.entries)?;
                Bucket::Packages
            }
        };
        disk::write(&self.folder.path().join(INDEX), &index.encode(), 0o666)?;
        let target = cache.path_to_write(bucket, id)?;

        // Other runs may be reading a stored package, so it is replaced only if it proves damaged
        // under this lock.
        let _lock = cache.lock(id, "another process to store the same package")?;
        if fs::symlink_metadata(&target).is_ok() {
            if let Some(stored) = Package::load_from(cache, bucket, id, Verification::Content) {
                return Ok(stored);
            }
            let damaged = cache.scratch()?;
            disk::rename(&target, damaged.path())?;
        }
        self.folder.rename_to(&target)?;
        Ok(Package::in_folder(&target, id, index))
    }

    /// Checks a name, and makes the folders above it.
    fn admit(&mut self, written: &[u8]) -> Result<Vec<u8>, PackageError> {
        self.count_entry()?;
        let name = normalise(written)?;
        for (end, _) in name.iter().enumerate().filter(|(_, byte)| **byte == b'/') {
            self.make_folder(&name[..end])?;
        }
        Ok(name)
    }

    fn make_folder(&mut self, name: &[u8]) -> Result<(), PackageError> {
        match self.entries.get(name) {
            Some(Kind::Folder) => Ok(()),
            Some(_) => Err(clash(name, "folder")),
            None if name.is_empty() => Ok(()),
            None => {
                self.arrive(name)?;
                self.entries.insert(name.to_vec(), Kind::Folder);
                limits::ENTRIES.check(self.entries.len() as u64, SUBJECT)?;
                if self.pack.is_none() {
                    disk::create_folders(&self.files.join(native_path(name)))?;
                }
                Ok(())
            }
        }
    }

    /// It comes before the entry is written, which on some disks would be over its namesake.
    fn arrive(&mut self, name: &[u8]) -> Result<(), PackageError> {
        let has_namesake = self.arrivals.note(name);
        if has_namesake
            && self.pack.is_none()
            && Case::of_folder(self.folder.path()) == Case::Ignored
        {
            self.move_into_pack()?;
        }
        Ok(())
    }

    fn move_into_pack(&mut self) -> Result<(), PackageError> {
        let mut pack = GrowingPack::create(self.folder.path().join(PACK))?;
        for (name, kind) in &self.entries {
            if let Kind::File(_) = kind {
                let path = self.files.join(native_path(name));
                let mut file = File::open(&path).context("read", &path)?;
                pack.append(name, &mut file, &mut self.chunk, |_| Ok(()))?;
            }
        }
        self.pack = Some(pack);
        Ok(disk::remove(&self.files)?)
    }

    fn count_entry(&mut self) -> Result<(), PackageError> {
        self.entries_offered += 1;
        Ok(limits::ENTRIES.check(self.entries_offered, SUBJECT)?)
    }
}

fn finish_loose(folder: &Path, entries: &[Entry]) -> Result<(), FileError> {
    entries.iter().try_for_each(|entry| {
        let path = folder.join(entry.path());
        match &entry.kind {
            Kind::Folder => Ok(()),
            Kind::File(facts) => facts.seal(&path),
            Kind::Link(target) => disk::symlink(&native_path(target), &path),
        }
    })
}

fn clash(name: &[u8], kind: &'static str) -> PackageError {
    PackageError::unsafe_entry(name, EntryFault::Clashes(kind))
}

/// Keeps a file readable by its owner, and drops set-id bits.
fn usable_mode(mode: u32) -> u32 {
    match mode & 0o777 {
        0 => 0o644,
        permissions => permissions | 0o400,
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    fn with_builder(most_bytes: u64, test: impl FnOnce(&mut PackageBuilder)) {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path(), |_| ());
        let mut limit = limits::UNPACKED_MODULE;
        limit.most = most_bytes;
        test(&mut PackageBuilder::new(&cache, limit).unwrap());
    }

    #[test]
    fn bytes_count_as_they_arrive_also_under_a_repeated_name() {
        with_builder(100, |builder| {
            let mut add = || builder.add_file(b"again", 0o644, &mut io::repeat(0).take(40));
            assert!(add().is_ok() && add().is_ok());
            assert!(matches!(add(), Err(PackageError::Limit(_))));
        });
        with_builder(1 << 20, |builder| {
            let endless = builder.add_file(b"endless", 0o644, &mut io::repeat(0));
            assert!(matches!(endless, Err(PackageError::Limit(_))));
        });
    }

    #[test]
    fn a_checkout_is_measured_without_its_bookkeeping() {
        for (name, is_within) in [(".git", true), ("data", false)] {
            with_builder(100, |builder| {
                fs::write(builder.files().join(name), [0; 101]).unwrap();
                assert_eq!(builder.adopt(".git").is_ok(), is_within);
            });
        }
    }

    #[test]
    fn no_entry_lies_at_or_below_a_link() {
        with_builder(100, |builder| {
            builder.add_link(b"link", b"..").unwrap();
            for name in [&b"link"[..], b"link/below"] {
                let added = builder.add_file(name, 0o644, &mut io::empty());
                assert!(matches!(added, Err(PackageError::UnsafeEntry { .. })));
            }
        });
    }
}
