//! Copies through handles, which spares the kernel two long path walks for each file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags, copy_file_range, linkat, openat};

use crate::model::file_error::{FileError, IoContext};
use crate::store::disk;
use crate::store::package::{FileFacts, Package, Storage};

pub struct Copier<'a> {
    package: &'a Package,
    /// The package's folder, or its pack.
    source: File,
    target: File,
    target_path: &'a Path,
}

impl<'a> Copier<'a> {
    pub fn open(package: &'a Package, target_path: &'a Path) -> Result<Self, FileError> {
        let open = |path| File::open(path).context("open", path);
        let source = match &package.storage {
            Storage::Loose(folder) => folder,
            Storage::Packed(pack) => &pack.path,
        };
        Ok(Self {
            package,
            source: open(source.as_path())?,
            target: open(target_path)?,
            target_path,
        })
    }

    pub fn hard_link(&self, position: usize) -> io::Result<()> {
        let name = &*self.package.entries[position].path();
        let flags = AtFlags::empty();
        Ok(linkat(&self.source, name, &self.target, name, flags)?)
    }

    pub fn copy(&self, position: usize, facts: FileFacts) -> Result<(), FileError> {
        let name = &*self.package.entries[position].path();
        let path = self.target_path.join(name);
        disk::change("copy a stored file to", &path, || {
            let create = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let to = openat(&self.target, name, create, Mode::from_raw_mode(facts.mode))?;
            let mut to = File::from(to);
            let mut copied = match &self.package.storage {
                Storage::Packed(pack) => {
                    copy_range(&self.source, pack.layout.offsets[position], &to, facts.size)
                }
                Storage::Loose(_) => {
                    let read = OFlags::RDONLY | OFlags::CLOEXEC;
                    let from = openat(&self.source, name, read, Mode::empty())?;
                    copy_range(&File::from(from), 0, &to, facts.size)
                }
            };
            // The call is refused between filesystems. Any other failure recurs here, with its cause.
            if copied < facts.size {
                let mut from = self.package.open_file(position)?;
                io::copy(&mut from.by_ref().take(copied), &mut io::sink())?;
                copied += io::copy(&mut from, &mut to)?;
            }
            match copied == facts.size {
                true => Ok(()),
                false => Err(io::Error::other(
                    "the stored file was cut short during the run",
                )),
            }
        })
    }
}

/// Gives the number of bytes copied. A loose file becomes a reflink where the filesystem has them.
fn copy_range(from: &File, mut offset: u64, to: &File, size: u64) -> u64 {
    let mut copied = 0;
    while copied < size {
        let wanted = usize::try_from(size - copied).unwrap_or(usize::MAX);
        match copy_file_range(from, Some(&mut offset), to, None, wanted) {
            Ok(count @ 1..) => copied += count as u64,
            _ => break,
        }
    }
    copied
}
