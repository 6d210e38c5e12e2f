//! Collects a package's files in a temporary folder, and publishes them to the store in one rename.
//!
//! Links are made last and every parent is made as a real folder, so no entry can be written through a link.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::error::{EntryFault, PackageError};
use super::observation::hash_file;
use super::package::{Entry, FILES, FileFacts, INDEX, Kind, Package, Scrutiny, native_path};
use super::{Bucket, Cache, Scratch, disk, stream};
use crate::format::record::{self, Format};
use crate::model::digest::Digest;
use crate::model::file_error::IoContext;
use crate::model::limits::{self, Limit};
use crate::model::package_hash::PackageHash;
use crate::model::slash_path;

pub struct PackageBuilder {
    folder: Scratch,
    files: PathBuf,
    entries: BTreeMap<Vec<u8>, Kind>,
    limit: Limit,
    /// Of everything offered, so that an archive cannot get around a limit by repeating one name.
    bytes: u64,
    count: u64,
    buffer: Vec<u8>,
}

/// What to do with a link in a folder that is copied or adopted.
#[derive(Clone, Copy, PartialEq)]
pub enum Links {
    Keep,
    Follow,
}

impl PackageBuilder {
    pub fn new(cache: &Cache, limit: Limit) -> Result<Self, PackageError> {
        let folder = cache.scratch()?;
        let files = folder.path().join(FILES);
        disk::create_folder(folder.path())?;
        disk::create_folder(&files)?;
        Ok(Self {
            folder,
            files,
            entries: BTreeMap::new(),
            limit,
            bytes: 0,
            count: 0,
            buffer: Vec::new(),
        })
    }

    /// For a program that writes the files itself; `adopt` then takes them in.
    pub fn files(&self) -> &Path {
        &self.files
    }

    pub fn add_folder(&mut self, name: &[u8]) -> Result<(), PackageError> {
        let name = self.admit(name)?;
        self.make_folder(&name)
    }

    pub fn add_link(&mut self, name: &[u8], target: &[u8]) -> Result<(), PackageError> {
        let name = self.admit(name)?;
        match self
            .entries
            .insert(name.clone(), Kind::Link(target.to_vec()))
        {
            None if !name.is_empty() => Ok(()),
            _ => Err(PackageError::unsafe_entry(
                &name,
                EntryFault::Clashes("link"),
            )),
        }
    }

    /// A later file of the same name wins. Gives the digest of the content.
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
            Some(Kind::File(_)) => disk::remove(&path)?,
            _ => {
                return Err(PackageError::unsafe_entry(
                    &name,
                    EntryFault::Clashes("file"),
                ));
            }
        }
        let Self {
            bytes,
            limit,
            buffer,
            ..
        } = self;
        let before = *bytes;
        let digest = stream::write_and_hash(content, &path, buffer, |length| {
            *bytes += length as u64;
            Ok(limit.check(*bytes, "The package")?)
        })?;
        self.entries.insert(
            name,
            Kind::File(FileFacts {
                size: self.bytes - before,
                mode: usable(mode),
                digest,
            }),
        );
        Ok(digest)
    }

    /// A zip tells its modes only at its end.
    pub fn set_mode(&mut self, name: &[u8], mode: u32) {
        if let Some(Kind::File(facts)) = normalise(name)
            .ok()
            .and_then(|name| self.entries.get_mut(&name))
        {
            facts.mode = usable(mode);
        }
    }

    /// Copies in a folder from elsewhere.
    pub fn add_tree(&mut self, folder: &Path, links: Links) -> Result<(), PackageError> {
        for found in walk(folder, links) {
            let (name, path, metadata) = found?;
            if metadata.is_dir() {
                self.add_folder(&name)?;
            } else if metadata.is_symlink() {
                self.add_link(
                    &name,
                    fs::read_link(&path)
                        .context("read", &path)?
                        .as_os_str()
                        .as_encoded_bytes(),
                )?;
            } else if metadata.is_file() {
                self.add_file(
                    &name,
                    disk::mode_of(&metadata).unwrap_or(0o755),
                    &mut File::open(&path).context("read", &path)?,
                )?;
            }
        }
        Ok(())
    }

    /// Takes in the checkout in `files()`, less the folders and files named `bookkeeping`.
    pub fn adopt(&mut self, bookkeeping: &str) -> Result<(), PackageError> {
        let mut unwanted = Vec::new();
        for found in walk(&self.files.clone(), Links::Keep) {
            let (name, path, metadata) = found?;
            if name
                .split(|&byte| byte == b'/')
                .any(|part| part == bookkeeping.as_bytes())
            {
                unwanted.extend(path.ends_with(bookkeeping).then_some(path));
                continue;
            }
            self.count(metadata.len())?;
            let kind = if metadata.is_dir() {
                Kind::Folder
            } else if metadata.is_symlink() {
                let target = fs::read_link(&path).context("read", &path)?;
                unwanted.push(path);
                Kind::Link(target.into_os_string().into_encoded_bytes())
            } else {
                // A checkout's modes depend on the umask, and a package's identity must not.
                let mode = if disk::mode_of(&metadata).is_some_and(|mode| mode & 0o100 != 0) {
                    0o755
                } else {
                    0o644
                };
                Kind::File(FileFacts {
                    size: metadata.len(),
                    mode,
                    digest: hash_file(&path)?,
                })
            };
            self.entries.insert(name, kind);
        }
        Ok(unwanted.iter().try_for_each(|path| disk::remove(path))?)
    }

    /// The `h1:` that the package has as a folder.
    pub fn h1(&self) -> PackageHash {
        let digest = |kind: &Kind| {
            if let Kind::File(facts) = kind {
                Some(facts.digest)
            } else {
                None
            }
        };
        let files: Vec<_> = self
            .entries
            .iter()
            .filter_map(|(name, kind)| Some((String::from_utf8_lossy(name), digest(kind)?)))
            .collect();
        PackageHash::of_files(files.iter().map(|(name, digest)| (&**name, *digest)))
    }

    pub fn publish(self, cache: &Cache) -> Result<Package, PackageError> {
        let entries: Vec<Entry> = self
            .entries
            .into_iter()
            .map(|(name, kind)| Entry { name, kind })
            .collect();
        for entry in &entries {
            let path = self.files.join(entry.path());
            match &entry.kind {
                Kind::Folder => {}
                Kind::File(facts) => facts.seal(&path)?,
                Kind::Link(target) => disk::symlink(&native_path(target), &path)?,
            }
        }
        disk::write(
            &self.folder.path().join(INDEX),
            &record::encode(Format::PACKAGE, &entries),
            0o666,
        )?;
        let id = Digest::of_value(&entries);
        let target = Bucket::Packages.entry(&cache.session()?.base, id);

        // Only here, under this lock and after a second look, is an entry replaced: others may be reading a whole one.
        let _lock = cache.lock(id, "another process to store the same package")?;
        if fs::symlink_metadata(&target).is_ok() {
            if let Some(stored) = Package::load(cache, id, Scrutiny::Content) {
                return Ok(stored);
            }
            disk::rename(&target, cache.scratch()?.path())?;
        }
        self.folder.rename_to(&target)?;
        Ok(Package {
            id,
            files: target.join(FILES),
            entries,
        })
    }

    /// Checks a name, and makes the folders above it.
    fn admit(&mut self, written: &[u8]) -> Result<Vec<u8>, PackageError> {
        self.count(0)?;
        let name = normalise(written)?;
        for (end, _) in name.iter().enumerate().filter(|(_, byte)| **byte == b'/') {
            self.make_folder(&name[..end])?;
        }
        Ok(name)
    }

    fn make_folder(&mut self, name: &[u8]) -> Result<(), PackageError> {
        match self.entries.get(name) {
            Some(Kind::Folder) => Ok(()),
            Some(_) => Err(PackageError::unsafe_entry(
                name,
                EntryFault::Clashes("folder"),
            )),
            None if name.is_empty() => Ok(()),
            None => {
                self.entries.insert(name.to_vec(), Kind::Folder);
                limits::ENTRIES.check(self.entries.len() as u64, "The package")?;
                Ok(disk::create_folders(&self.files.join(native_path(name)))?)
            }
        }
    }

    fn count(&mut self, bytes: u64) -> Result<(), PackageError> {
        (self.count, self.bytes) = (self.count + 1, self.bytes + bytes);
        limits::ENTRIES.check(self.count, "The package")?;
        Ok(self.limit.check(self.bytes, "The package")?)
    }
}

/// Keeps a file readable by its owner, and drops set-id bits.
fn usable(mode: u32) -> u32 {
    if mode & 0o777 == 0 {
        0o644
    } else {
        mode & 0o777 | 0o400
    }
}

/// An absolute name lands inside the package, as it does with the engines.
fn normalise(written: &[u8]) -> Result<Vec<u8>, PackageError> {
    if written
        .split(|byte| b"/\\".contains(byte))
        .any(|part| part == b"..")
    {
        return Err(PackageError::unsafe_entry(written, EntryFault::Escapes));
    }
    let is_separator = |byte: &u8| *byte == b'/' || (cfg!(windows) && *byte == b'\\');
    let parts: Vec<&[u8]> = written
        .split(is_separator)
        .filter(|part| !matches!(*part, b"" | b"."))
        .collect();
    if !parts
        .iter()
        .all(|part| slash_path::is_plain_name(&String::from_utf8_lossy(part)))
    {
        return Err(PackageError::unsafe_entry(written, EntryFault::InvalidName));
    }
    Ok(parts.join(&b'/'))
}

fn walk(
    folder: &Path,
    links: Links,
) -> impl Iterator<Item = Result<(Vec<u8>, PathBuf, fs::Metadata), PackageError>> {
    WalkDir::new(folder)
        .min_depth(1)
        .follow_links(links == Links::Follow)
        .into_iter()
        .map(move |found| {
            let (metadata, path) = found
                .and_then(|entry| Ok((entry.metadata()?, entry.into_path())))
                .map_err(io::Error::from)
                .context("read", folder)?;
            let parts: Vec<_> = path
                .strip_prefix(folder)
                .unwrap_or(&path)
                .iter()
                .map(|part| part.as_encoded_bytes())
                .collect();
            Ok((parts.join(&b'/'), path, metadata))
        })
}
