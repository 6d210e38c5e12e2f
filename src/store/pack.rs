//! A package's files, end to end in one file.
//!
//! Creating a file costs far more than writing its bytes, and most of a module's files are small.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::disk;
use super::entry::{Entry, FileFacts, Kind};
use super::error::PackageError;
use super::stream::{self, Chunk};
use crate::model::digest::Digest;
use crate::model::file_error::FileError;

#[derive(Clone, Debug)]
pub struct Pack {
    pub(super) path: PathBuf,
    pub(super) layout: PackLayout,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct PackLayout {
    /// Where each of the package's entries starts. It is 0 for a folder or a link.
    pub offsets: Vec<u64>,
    pub size: u64,
}

impl PackLayout {
    /// A pack is sealed as a file is.
    ///
    /// Sources deliver one package's files in different orders, and a tool that merges two caches passes over a file
    /// of equal size and time. So the seal covers the offsets, or one cache's index could vouch for the other's pack.
    pub fn seal(&self, id: Digest) -> FileFacts {
        FileFacts {
            size: self.size,
            mode: 0o644,
            digest: Digest::of_value(&(id, &self.offsets)),
        }
    }
}

impl Pack {
    pub(super) fn open_at(&self, position: usize) -> io::Result<File> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.layout.offsets[position]))?;
        Ok(file)
    }

    pub(super) fn is_sealed(&self, id: Digest) -> bool {
        let seal = self.layout.seal(id);
        fs::symlink_metadata(&self.path).is_ok_and(|metadata| seal.is_sealed(&metadata))
    }

    /// Hashes every file, and renews the seal if all are right.
    pub(super) fn has_content(&self, id: Digest, entries: &[Entry]) -> bool {
        let has_size = fs::symlink_metadata(&self.path)
            .is_ok_and(|metadata| metadata.is_file() && metadata.len() == self.layout.size);
        let is_right = |(position, entry): (usize, &Entry)| match entry.kind {
            Kind::File(facts) => self
                .open_at(position)
                .and_then(|file| Digest::of_reader(file.take(facts.size)))
                .is_ok_and(|digest| digest == facts.digest),
            Kind::Folder | Kind::Link(_) => true,
        };
        let has_content = has_size && entries.iter().enumerate().all(is_right);
        if has_content && !self.is_sealed(id) {
            // In a read-only cache the pack is hashed each time.
            let _ = self.layout.seal(id).seal(&self.path);
        }
        has_content
    }
}

/// A pack that is being written.
pub(super) struct GrowingPack {
    file: File,
    path: PathBuf,
    size: u64,
    offsets: HashMap<Vec<u8>, u64>,
}

impl GrowingPack {
    pub fn create(path: PathBuf) -> Result<Self, FileError> {
        Ok(Self {
            file: disk::create_file(&path, 0o600)?,
            path,
            size: 0,
            offsets: HashMap::new(),
        })
    }

    /// `admit` is told of each piece's length before it is written.
    pub fn append(
        &mut self,
        name: &[u8],
        content: &mut dyn Read,
        chunk: &mut Chunk,
        mut admit: impl FnMut(usize) -> Result<(), PackageError>,
    ) -> Result<Digest, PackageError> {
        self.offsets.insert(name.to_vec(), self.size);
        let count = |length| {
            self.size += length as u64;
            admit(length)
        };
        stream::write_and_hash(content, &mut self.file, &self.path, chunk, count)
    }

    pub fn discard(self) -> Result<(), FileError> {
        drop(self.file);
        disk::remove(&self.path)
    }

    pub fn finish(self, entries: &[Entry], id: Digest) -> Result<PackLayout, FileError> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_files_in_another_order_have_another_seal() {
        let time = |offsets| {
            PackLayout { offsets, size: 2 }
                .seal(Digest::of(b""))
                .seal_time()
        };
        assert_ne!(time(vec![0, 1]), time(vec![1, 0]));
    }
}
