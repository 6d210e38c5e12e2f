//! Copies by path, with a reflink of a loose file where the system has them.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use crate::model::file_error::FileError;
use crate::store::disk;
use crate::store::package::{FileFacts, Package};

pub struct Copier<'a> {
    package: &'a Package,
    target: &'a Path,
}

impl<'a> Copier<'a> {
    pub fn open(package: &'a Package, target: &'a Path) -> Result<Self, FileError> {
        Ok(Self { package, target })
    }

    pub fn hard_link(&self, position: usize) -> io::Result<()> {
        let name = self.package.entries[position].path();
        let folder = self.package.loose_folder();
        let folder = folder.ok_or(io::ErrorKind::Unsupported)?;
        std::fs::hard_link(folder.join(&name), self.target.join(&name))
    }

    pub fn copy(&self, position: usize, facts: FileFacts) -> Result<(), FileError> {
        const ACTION: &str = "copy a stored file to";
        let name = self.package.entries[position].path();
        let to = self.target.join(&name);
        let Some(folder) = self.package.loose_folder() else {
            let mut file = disk::create_file(&to, facts.mode)?;
            return disk::change(ACTION, &to, || {
                let copied = io::copy(&mut self.package.open_file(position)?, &mut file)?;
                match copied == facts.size {
                    true => Ok(()),
                    false => Err(io::ErrorKind::UnexpectedEof.into()),
                }
            });
        };
        disk::change(ACTION, &to, || {
            reflink_copy::reflink_or_copy(folder.join(&name), &to)
        })?;
        disk::set_modified(&to, SystemTime::now())
    }
}
