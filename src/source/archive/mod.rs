//! Archive formats, and unpacking them into a package.

pub mod tar;
pub mod zip;
mod zip_stream;

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use serde::Serialize;

pub use self::zip_stream::{Received, receive_zip};
use crate::model::diagnostic::{Diagnostic, Result};
use crate::model::digest::{Digest, Hasher};
use crate::model::engine::Dialect;
use crate::model::file_error::IoContext;
use crate::store::builder::PackageBuilder;
use crate::store::disk;
use crate::store::error::PackageError;
use crate::store::stream::fill;

/// The most that an xz header may ask for, in KiB. `xz -9` needs 65 MiB.
const XZ_MEMORY: u32 = 256 << 10;

#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Format {
    Zip,
    TarGzip,
    TarBzip2,
    TarXz,
}

impl Format {
    /// From `?archive=`, else from the path's ending. `None` for something that is no archive.
    pub fn detect(path: &str, named: Option<&str>, dialect: &Dialect) -> Result<Option<Self>> {
        let is = |names: &[&str]| {
            names.iter().any(|name| {
                named.map_or_else(
                    || path.ends_with(&format!(".{name}")),
                    |named| named == *name,
                )
            })
        };
        Ok(Some(match () {
            () if is(&["zip"]) => Self::Zip,
            () if is(&["tar.gz", "tgz"]) => Self::TarGzip,
            () if is(&["tar.bz2"]) || (dialect.unpacks_tbz2 && is(&["tbz2", "tar.tbz2"])) => {
                Self::TarBzip2
            }
            () if is(&["tar.xz", "txz"]) => Self::TarXz,
            () if is(&["gz", "bz2", "xz"]) => {
                let error = Diagnostic::error(
                    "Unsupported archive",
                    "A single compressed file cannot be a module.",
                );
                return Err(error.hint("use zip, tar.gz, tar.bz2 or tar.xz"));
            }
            () => return Ok(None),
        }))
    }

    pub fn unpack(self, path: &Path, builder: &mut PackageBuilder) -> Result<()> {
        let file = BufReader::new(File::open(path).context("read", path)?);
        let links = tar::TarLinks::BecomeEmptyFiles;
        match self {
            Self::Zip => zip::unpack(path, builder).map(drop),
            Self::TarGzip => {
                tar::unpack(flate2::bufread::MultiGzDecoder::new(file), builder, links)
            }
            Self::TarBzip2 => {
                tar::unpack(bzip2::bufread::MultiBzDecoder::new(file), builder, links)
            }
            Self::TarXz => tar::unpack(
                lzma_rust2::XzReader::new_mem_limit(file, true, XZ_MEMORY),
                builder,
                links,
            ),
        }
    }
}

/// Writes a stream to a new file and gives its digest. `written` hears of each piece once it is in the file.
pub fn save(stream: &mut dyn Read, path: &Path, mut written: impl FnMut(usize)) -> Result<Digest> {
    let (mut file, mut hasher, mut chunk) = (
        disk::create_file(path, 0o666)?,
        Hasher::default(),
        vec![0; 256 << 10],
    );
    loop {
        // TLS hands over 16 KiB at a time, which is too little for one write and one wake-up.
        let length = fill(stream, &mut chunk).map_err(PackageError::unreadable)?;
        disk::append(&mut file, path, &chunk[..length])?;
        written(length);
        hasher.update(&chunk[..length]);
        if length < chunk.len() {
            return Ok(hasher.finish());
        }
    }
}
