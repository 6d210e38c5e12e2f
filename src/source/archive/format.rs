//! The archive formats that a module may come in.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Serialize;

use super::compression::Compression;
use super::{tar, zip};
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::engine::Dialect;
use crate::model::file_error::{FileError, IoContext};
use crate::store::builder::PackageBuilder;
use crate::store::error::PackageError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Format {
    Zip,
    TarGzip,
    TarBzip2,
    TarXz,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("A single compressed file cannot be a module.")]
pub struct SingleCompressedFile;

impl Diagnose for SingleCompressedFile {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("Unsupported archive", self).hint("use zip, tar.gz, tar.bz2 or tar.xz")
    }
}

impl Format {
    /// Takes the format from `?archive=`, else from the path's ending. It is `None` for what is no archive.
    pub fn detect(
        path: &str,
        named: Option<&str>,
        dialect: &Dialect,
    ) -> Result<Option<Self>, SingleCompressedFile> {
        let is = |name: &str| match named {
            Some(named) => named == name,
            None => path.ends_with(&format!(".{name}")),
        };
        let is_tbz2 = is("tbz2") || is("tar.tbz2");
        if is("zip") {
            Ok(Some(Self::Zip))
        } else if is("tar.gz") || is("tgz") {
            Ok(Some(Self::TarGzip))
        } else if is("tar.bz2") || (is_tbz2 && dialect.unpacks_tbz2) {
            Ok(Some(Self::TarBzip2))
        } else if is("tar.xz") || is("txz") {
            Ok(Some(Self::TarXz))
        } else if is("gz") || is("bz2") || is("xz") {
            Err(SingleCompressedFile)
        } else {
            Ok(None)
        }
    }

    /// Goes by the first bytes. What is not compressed is taken for a zip, which may begin with anything.
    pub fn of_content(path: &Path) -> Result<Self, FileError> {
        let mut start = Vec::new();
        let file = File::open(path).context("read", path)?;
        file.take(6).read_to_end(&mut start).context("read", path)?;
        Ok(match start[..] {
            [0x1f, 0x8b, ..] => Self::TarGzip,
            [b'B', b'Z', b'h', ..] => Self::TarBzip2,
            [0xfd, b'7', b'z', b'X', b'Z', 0] => Self::TarXz,
            _ => Self::Zip,
        })
    }

    pub fn unpack(self, path: &Path, builder: &mut PackageBuilder) -> Result<(), PackageError> {
        let compression = match self {
            Self::Zip => return zip::unpack(path, builder).map(drop),
            Self::TarGzip => Compression::Gzip,
            Self::TarBzip2 => Compression::Bzip2,
            Self::TarXz => Compression::Xz,
        };
        let stream = compression.decompress(File::open(path).context("read", path)?);
        tar::unpack(stream, builder, tar::TarLinks::BecomeEmptyFiles)
    }
}
