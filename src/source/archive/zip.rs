//! Zip files on disk.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use zip::ZipArchive;

use crate::model::digest::Digest;
use crate::model::file_error::IoContext;
use crate::model::limits;
use crate::model::package_hash::PackageHash;
use crate::store::builder::PackageBuilder;
use crate::store::error::PackageError;

pub(super) fn open(path: &Path) -> Result<ZipArchive<BufReader<File>>, PackageError> {
    let archive = ZipArchive::new(BufReader::new(File::open(path).context("read", path)?))
        .map_err(|error| PackageError::unreadable(error.into()))?;
    limits::ENTRIES.check(archive.len() as u64, "The package")?;
    Ok(archive)
}

/// What the zip's directory says that its entries hold together.
fn declared_size(archive: &mut ZipArchive<BufReader<File>>) -> u64 {
    (0..archive.len())
        .filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()))
        .fold(0, u64::saturating_add)
}

/// Gives the zip's own `h1:`. A link becomes a file that holds its target's name, as with the engines.
pub fn unpack(path: &Path, builder: &mut PackageBuilder) -> Result<PackageHash, PackageError> {
    let mut archive = open(path)?;
    builder.check_declared_size(declared_size(&mut archive))?;
    let mut listed = Vec::new();
    for index in 0..archive.len() {
        let mut entry = archive
            .by_index(index)
            .map_err(|error| PackageError::unreadable(error.into()))?;
        let (name, mode) = (entry.name_raw().to_vec(), entry.unix_mode().unwrap_or(0));
        let digest = add_entry(builder, &name, mode, &mut entry)?;
        listed.push((name, digest));
    }
    Ok(h1(listed.iter().map(|(name, digest)| (&name[..], *digest))))
}

pub(super) fn add_entry(
    builder: &mut PackageBuilder,
    name: &[u8],
    mode: u32,
    content: &mut dyn io::Read,
) -> Result<Digest, PackageError> {
    if name.ends_with(b"/") {
        builder.add_folder(name)?;
        Ok(Digest::of(b""))
    } else {
        builder.add_file(name, mode, content)
    }
}

/// Unlike a folder's `h1:`, a zip's lists names as they are stored, and folders too.
pub(super) fn h1<'a>(entries: impl Iterator<Item = (&'a [u8], Digest)>) -> PackageHash {
    let named: Vec<_> = entries
        .map(|(name, digest)| (String::from_utf8_lossy(name), digest))
        .collect();
    PackageHash::of_files(named.iter().map(|(name, digest)| (&**name, *digest)))
}

/// The zip's own `h1:`, without unpacking it.
pub fn hash(path: &Path) -> Result<PackageHash, PackageError> {
    let mut archive = open(path)?;
    limits::UNPACKED_PROVIDER.check(declared_size(&mut archive), "The package")?;
    let mut listed = Vec::new();
    for index in 0..archive.len() {
        let entry = archive
            .by_index(index)
            .map_err(|error| PackageError::unreadable(error.into()))?;
        listed.push((
            entry.name_raw().to_vec(),
            Digest::of_reader(io::Read::take(entry, limits::UNPACKED_PROVIDER.most))
                .map_err(PackageError::unreadable)?,
        ));
    }
    Ok(h1(listed.iter().map(|(name, digest)| (&name[..], *digest))))
}
