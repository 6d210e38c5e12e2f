//! Collects a package's files in a temporary folder, and publishes them to the store in one rename.
//!
//! Links are made last and every parent is made as a real folder, so no entry can be written through a link.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::cache::Cache;
use super::disk;
use super::entry_name::{self, native_path, normalise};
use super::error::{EntryFault, PackageError};
use super::layout::{Bucket, FILES, INDEX, PACK};
use super::pack::PackLayout;
use super::package::{Entry, FileFacts, Kind, Package, Verification};
use super::scratch::Scratch;
use super::stream::{self, Chunk};
use crate::format::record::{self, Format};
use crate::model::digest::Digest;
use crate::model::file_error::{FileError, IoContext};
use crate::model::limits::{self, Limit};
use crate::model::package_hash::PackageHash;
use crate::model::{file_name, slash_path};

/// How messages about limits name what is being built.
const SUBJECT: &str = "The package";

pub struct PackageBuilder {
    folder: Scratch,
    files: PathBuf,
    entries: BTreeMap<Vec<u8>, Kind>,
    /// `None` if each file is written to `files`.
    pack: Option<GrowingPack>,
    limit: Limit,
    /// These two count everything offered, so an archive cannot evade a limit by repeating one name.
    bytes_offered: u64,
    entries_offered: u64,
    chunk: Chunk,
}

struct GrowingPack {
    file: File,
    path: PathBuf,
    size: u64,
    offsets: HashMap<Vec<u8>, u64>,
}

/// What to do with a link in a folder that is copied or adopted.
#[derive(Clone, Copy, PartialEq)]
pub enum Links {
    Keep,
    Follow,
}

impl PackageBuilder {
    /// For a package whose files lie loose, so that they can be linked to.
    pub fn new(cache: &Cache, limit: Limit) -> Result<Self, PackageError> {
        let builder = Self::empty(cache, limit)?;
        disk::create_folder(&builder.files)?;
        Ok(builder)
    }

    /// For a package whose files are only ever copied.
    pub fn packed(cache: &Cache, limit: Limit) -> Result<Self, PackageError> {
        let mut builder = Self::empty(cache, limit)?;
        let path = builder.folder.path().join(PACK);
        builder.pack = Some(GrowingPack {
            file: disk::create_file(&path, 0o600)?,
            path,
            size: 0,
            offsets: HashMap::new(),
        });
        Ok(builder)
    }

    fn empty(cache: &Cache, limit: Limit) -> Result<Self, PackageError> {
        let folder = cache.scratch()?;
        disk::create_folder(folder.path())?;
        Ok(Self {
            files: folder.path().join(FILES),
            folder,
            entries: BTreeMap::new(),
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
        if let Some(GrowingPack { file, path, .. }) = self.pack.take() {
            drop(file);
            disk::remove(&path)?;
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
            Some(pack) => {
                let chunk = &mut self.chunk;
                let digest =
                    stream::write_and_hash(content, &mut pack.file, &pack.path, chunk, admit)?;
                pack.offsets.insert(name.clone(), pack.size);
                pack.size += size;
                digest
            }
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

    /// Copies in a folder from elsewhere.
    pub fn add_tree(&mut self, folder: &Path, links: Links) -> Result<(), PackageError> {
        for found in walk(folder, links) {
            let Found {
                name,
                path,
                metadata,
            } = found?;
            if metadata.is_dir() {
                self.add_folder(&name)?;
            } else if metadata.is_symlink() {
                self.add_link(&name, &link_target(&path)?)?;
            } else if metadata.is_file() {
                self.check_declared_size(metadata.len())?;
                let mode = disk::mode_of(&metadata).unwrap_or(0o755);
                let mut file = File::open(&path).context("read", &path)?;
                self.add_file(&name, mode, &mut file)?;
            }
        }
        Ok(())
    }

    /// Copies in every entry of a stored package.
    pub fn add_package(&mut self, package: &Package) -> Result<(), PackageError> {
        for (position, Entry { name, kind }) in package.entries.iter().enumerate() {
            match kind {
                Kind::Folder => self.add_folder(name)?,
                Kind::Link(target) => self.add_link(name, target)?,
                Kind::File(facts) => {
                    let file = package.open_file(position);
                    let mut file = file.context("read the stored copy of", &native_path(name))?;
                    self.add_file(name, facts.mode, &mut file)?;
                }
            }
        }
        Ok(())
    }

    /// Takes in the checkout in `work_tree()`, less the folders and files named `bookkeeping`.
    pub fn adopt(&mut self, bookkeeping: &str) -> Result<(), PackageError> {
        let mut unwanted = Vec::new();
        for found in walk(&self.files.clone(), Links::Keep) {
            let Found {
                name,
                path,
                metadata,
            } = found?;
            let mut parts = name.split(|&byte| byte == b'/');
            if parts.any(|part| part == bookkeeping.as_bytes()) {
                if path.ends_with(bookkeeping) {
                    unwanted.push(path);
                }
                continue;
            }
            self.count_entry()?;
            self.check_declared_size(metadata.len())?;
            self.bytes_offered += metadata.len();
            let kind = if metadata.is_dir() {
                Kind::Folder
            } else if metadata.is_symlink() {
                let target = link_target(&path)?;
                // `publish` makes every link.
                unwanted.push(path);
                Kind::Link(target)
            } else {
                // A checkout's modes depend on the umask, and a package's identity must not.
                let is_executable = disk::mode_of(&metadata).is_some_and(|mode| mode & 0o100 != 0);
                Kind::File(FileFacts {
                    size: metadata.len(),
                    mode: if is_executable { 0o755 } else { 0o644 },
                    digest: disk::hash_file(&path)?,
                })
            };
            self.entries.insert(name, kind);
        }
        for path in unwanted {
            disk::remove(&path)?;
        }
        Ok(())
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
        let id = Digest::of_value(&entries);
        let layout = self
            .pack
            .map(|pack| pack.finish(&entries, id))
            .transpose()?;
        let (bucket, index) = match &layout {
            Some(layout) => (
                Bucket::Packs,
                record::encode(Format::PACK, &(&entries, layout)),
            ),
            None => {
                finish_loose(&self.files, &entries)?;
                (Bucket::Packages, record::encode(Format::PACKAGE, &entries))
            }
        };
        disk::write(&self.folder.path().join(INDEX), &index, 0o666)?;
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
        Ok(Package::in_folder(&target, id, entries, layout))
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
                self.entries.insert(name.to_vec(), Kind::Folder);
                limits::ENTRIES.check(self.entries.len() as u64, SUBJECT)?;
                if self.pack.is_none() {
                    disk::create_folders(&self.files.join(native_path(name)))?;
                }
                Ok(())
            }
        }
    }

    fn count_entry(&mut self) -> Result<(), PackageError> {
        self.entries_offered += 1;
        Ok(limits::ENTRIES.check(self.entries_offered, SUBJECT)?)
    }
}

impl GrowingPack {
    fn finish(self, entries: &[Entry], id: Digest) -> Result<PackLayout, FileError> {
        drop(self.file);
        let offset = |entry: &Entry| self.offsets.get(&entry.name).copied().unwrap_or(0);
        let layout = PackLayout {
            offsets: entries.iter().map(offset).collect(),
            size: self.size,
        };
        layout.seal(id).seal(&self.path)?;
        Ok(layout)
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

fn link_target(path: &Path) -> Result<Vec<u8>, FileError> {
    let target = fs::read_link(path).context("read", path)?;
    Ok(file_name::to_bytes(&slash_path::from_native(&target)).into_owned())
}

/// Something below a folder that is copied or adopted.
struct Found {
    name: Vec<u8>,
    path: PathBuf,
    metadata: fs::Metadata,
}

fn walk(folder: &Path, links: Links) -> impl Iterator<Item = Result<Found, FileError>> {
    let describe = move |entry: walkdir::Result<walkdir::DirEntry>| -> io::Result<Found> {
        let entry = entry?;
        Ok(Found {
            name: entry_name::of_path(entry.path(), folder),
            metadata: entry.metadata()?,
            path: entry.into_path(),
        })
    };
    WalkDir::new(folder)
        .min_depth(1)
        .follow_links(links == Links::Follow)
        .into_iter()
        .map(move |entry| describe(entry).context("read", folder))
}

#[cfg(test)]
mod tests {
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
