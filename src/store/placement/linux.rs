//! Copies through folder handles, which spares the kernel two long path walks for each file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rustix::fs::{AtFlags, Mode, OFlags, copy_file_range, linkat, openat};

use crate::model::file_error::{FileError, IoContext};
use crate::store::disk;
use crate::store::package::FileFacts;

pub struct Folders<'a> {
    source: File,
    target: File,
    target_path: &'a Path,
}

impl<'a> Folders<'a> {
    pub fn open(source: &'a Path, target_path: &'a Path) -> Result<Self, FileError> {
        let open = |path| File::open(path).context("open", path);
        Ok(Self {
            source: open(source)?,
            target: open(target_path)?,
            target_path,
        })
    }

    pub fn hard_link(&self, name: &Path) -> io::Result<()> {
        Ok(linkat(
            &self.source,
            name,
            &self.target,
            name,
            AtFlags::empty(),
        )?)
    }

    pub fn copy(&self, name: &Path, facts: FileFacts) -> Result<(), FileError> {
        let path = self.target_path.join(name);
        disk::change("copy a stored file to", &path, || {
            let read = OFlags::RDONLY | OFlags::CLOEXEC;
            let from = openat(&self.source, name, read, Mode::empty())?;
            let create = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let to = openat(&self.target, name, create, Mode::from_raw_mode(facts.mode))?;
            copy_content(&File::from(from), &File::from(to), facts.size)
        })
    }
}

/// `copy_file_range` makes a reflink where the filesystem has them.
fn copy_content(from: &File, mut to: &File, size: u64) -> io::Result<()> {
    let mut left = size;
    while left > 0 {
        let wanted = usize::try_from(left).unwrap_or(usize::MAX);
        let copied = match copy_file_range(from, None, to, None, wanted) {
            Ok(count @ 1..) => count as u64,
            // The call is refused between filesystems.
            _ => io::copy(&mut from.take(left), &mut to)?,
        };
        if copied == 0 {
            return Err(io::Error::other(
                "the stored file was cut short during the run",
            ));
        }
        left -= copied;
    }
    Ok(())
}
