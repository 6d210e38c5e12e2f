//! Tar archives, in and out.

use std::io::{self, Read, Write};

use tar::{EntryType, Header};

use crate::model::limits;
use crate::store::builder::PackageBuilder;
use crate::store::error::PackageError;
use crate::store::package::{Kind, Package, native_path};

/// The tar crate reads a long name or an extended header whole, so the bytes between entries are bounded.
const BETWEEN_ENTRIES: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum TarLinks {
    /// What the engines do with a module's archive.
    BecomeEmptyFiles,
    Stay,
}

pub fn unpack(
    stream: impl Read,
    builder: &mut PackageBuilder,
    links: TarLinks,
) -> Result<(), PackageError> {
    let allowance = std::cell::Cell::new(BETWEEN_ENTRIES);
    let mut archive = tar::Archive::new(Rationed {
        stream,
        allowance: &allowance,
    });
    let mut count = 0;
    for entry in archive.entries().map_err(PackageError::unreadable)? {
        let mut entry = entry.map_err(PackageError::unreadable)?;
        count += 1;
        limits::ENTRIES.check(count, "The package")?;
        let (name, mode) = (
            entry.path_bytes().into_owned(),
            entry.header().mode().unwrap_or(0),
        );
        match entry.header().entry_type() {
            EntryType::XGlobalHeader | EntryType::XHeader => {}
            EntryType::Directory => builder.add_folder(&name)?,
            EntryType::Symlink if links == TarLinks::Stay => {
                builder.add_link(&name, &entry.link_name_bytes().unwrap_or_default())?
            }
            _ if name.ends_with(b"/") => builder.add_folder(&name)?,
            _ => {
                // The builder has its own limit for content.
                allowance.set(u64::MAX);
                builder.check_declared_size(entry.size())?;
                builder.add_file(&name, mode, &mut entry)?;
            }
        }
        allowance.set(BETWEEN_ENTRIES);
    }
    // The compression's checksum lies beyond tar's end marker. Stopping short of it would miss a corrupted file.
    allowance.set(limits::REPLY.most);
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(PackageError::unreadable)?;
    if count == 0 {
        Err(PackageError::unreadable(io::Error::other(
            "the archive is empty",
        )))
    } else {
        Ok(())
    }
}

struct Rationed<'a, R> {
    stream: R,
    allowance: &'a std::cell::Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        self.allowance.set(
            left.ok_or_else(|| io::Error::other("a header or the padding is past the size limit"))?,
        );
        Ok(count)
    }
}

pub fn pack(package: &Package, stream: impl Write) -> io::Result<()> {
    let mut archive = tar::Builder::new(stream);
    for position in package.in_order_of_arrival() {
        let entry = &package.entries[position];
        let mut header = Header::new_gnu();
        header.set_size(0);
        header.set_mode(0o755);
        match &entry.kind {
            Kind::Folder => {
                header.set_entry_type(EntryType::Directory);
                archive.append_data(&mut header, entry.path(), io::empty())?;
            }
            Kind::File(facts) => {
                header.set_size(facts.size);
                header.set_mode(facts.mode);
                archive.append_data(&mut header, entry.path(), package.open_file(position)?)?;
            }
            Kind::Link(target) => {
                header.set_entry_type(EntryType::Symlink);
                archive.append_link(&mut header, entry.path(), native_path(target))?;
            }
        }
    }
    archive.finish()
}
