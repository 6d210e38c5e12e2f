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

    /// `copy_file_range` makes a reflink where the filesystem has them.
    pub fn copy(&self, name: &Path, facts: FileFacts) -> Result<(), FileError> {
        disk::change(
            "copy a stored file to",
            &self.target_path.join(name),
            || {
                let from = File::from(openat(
                    &self.source,
                    name,
                    OFlags::RDONLY | OFlags::CLOEXEC,
                    Mode::empty(),
                )?);
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let mut to = File::from(openat(
                    &self.target,
                    name,
                    flags,
                    Mode::from_raw_mode(facts.mode),
                )?);
                let mut left = facts.size;
                while left > 0 {
                    left -= match copy_file_range(
                        &from,
                        None,
                        &to,
                        None,
                        usize::try_from(left).unwrap_or(usize::MAX),
                    ) {
                        Ok(count @ 1..) => count as u64,
                        // Between filesystems the call is refused.
                        _ => match io::copy(&mut (&from).take(left), &mut to)? {
                            0 => {
                                return Err(io::Error::other(
                                    "the stored file was cut short during the run",
                                ));
                            }
                            count => count,
                        },
                    };
                }
                Ok(())
            },
        )
    }
}
