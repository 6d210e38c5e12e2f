//! The archive of `cache export`: a line with its format, the index's length and the index, each package, and last
//! the SHA-256 of all that.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use super::archive::tar::{self, TarLinks};
use crate::format::export_index::{ExportIndex, Part};
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::digest::{Digest, Hasher};
use crate::model::file_error::{FileError, IoContext};
use crate::model::limits;
use crate::store::builder::PackageBuilder;
use crate::store::error::PackageError;
use crate::store::package::Package;
use crate::store::{Scratch, disk};

const NAME: &[u8] = b"tfinit export ";
const FIRST_LINE: &[u8] = b"tfinit export 1\n";
const CHECKSUM_BYTES: u64 = 32;
/// Higher levels take several times as long for a provider, and save little.
const LEVEL: Compression = Compression::new(3);

#[derive(Clone, Debug, thiserror::Error)]
pub enum ExportArchiveError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} is no regular file.", .0.display())]
    NotAFile(PathBuf),
    #[error("{} was not written by `tfinit cache export`.", .0.display())]
    OtherKind(PathBuf),
    #[error("{} is of a format that this tfinit does not read.", .0.display())]
    OtherVersion(PathBuf),
    #[error("{} was cut short or altered: it fails its own checksums.", .0.display())]
    Damaged(PathBuf),
    #[error("The cache did not keep what {} holds.", .0.display())]
    NotKept(PathBuf),
}

impl Diagnose for ExportArchiveError {
    fn diagnostic(&self) -> Diagnostic {
        const INVALID: &str = "Invalid archive";
        let (summary, hint) = match self {
            Self::File(cause) => return cause.diagnostic(),
            Self::NotAFile(_) => (
                INVALID,
                "name the archive's file first, and then any folders",
            ),
            Self::OtherKind(_) => (INVALID, "check the file's name"),
            Self::OtherVersion(_) => (INVALID, "export and import with the same version of tfinit"),
            Self::Damaged(_) => (INVALID, "copy it again, or export it again"),
            Self::NotKept(_) => (
                "The cache cannot be written",
                "set TFINIT_CACHE_DIR to a folder that can be written, and has room",
            ),
        };
        Diagnostic::error(summary, self).hint(hint)
    }
}

/// What people can compare on both machines.
#[derive(Clone, Copy)]
pub struct Fingerprint {
    pub bytes: u64,
    /// Of the whole file, as `sha256sum` prints it.
    pub sha256: Digest,
}

/// It hashes all that is written through it.
struct Hashing<W> {
    inner: W,
    hasher: Hasher,
    bytes: u64,
}

impl<W: Write> Hashing<W> {
    fn new(inner: W) -> Self {
        Self {
            inner,
            hasher: Hasher::default(),
            bytes: 0,
        }
    }

    fn so_far(&self) -> Fingerprint {
        Fingerprint {
            bytes: self.bytes,
            sha256: self.hasher.clone().finish(),
        }
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        self.bytes += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

/// The archive replaces what is at `path`, so that may only be an earlier archive or an empty file.
pub fn check_target(path: &Path) -> Result<(), ExportArchiveError> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Err(ExportArchiveError::NotAFile(path.to_owned()));
    }
    if let Ok(file) = File::open(path) {
        let mut start = Vec::new();
        let read = file.take(NAME.len() as u64).read_to_end(&mut start);
        read.context("read", path)?;
        if !NAME.starts_with(&start) {
            return Err(ExportArchiveError::OtherKind(path.to_owned()));
        }
    }
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    if let Some(parent) = parent {
        parent.metadata().context("write in", parent)?;
    }
    Ok(())
}

/// Writes one part to `path`, and gives its size.
pub fn pack(package: &Package, path: &Path) -> Result<u64, FileError> {
    let file = disk::create_file(path, 0o666)?;
    let write = || -> io::Result<u64> {
        if package.entries.is_empty() {
            return Ok(0);
        }
        let mut stream = GzEncoder::new(file, LEVEL);
        tar::pack(package, &mut stream)?;
        stream.finish()?.stream_position()
    };
    write().context("write", path)
}

/// `parts` are the files of `index.parts`. The archive appears whole, or not at all.
pub fn write(
    path: &Path,
    index: &ExportIndex,
    parts: &[Scratch],
) -> Result<Fingerprint, FileError> {
    let unfinished = Scratch::at(path.with_added_extension("tfinit-unfinished"));
    disk::remove(unfinished.path())?;
    let file = disk::create_file(unfinished.path(), 0o666)?;
    let write = || -> io::Result<Fingerprint> {
        let mut stream = Hashing::new(BufWriter::new(file));
        let index = postcard::to_stdvec(index).map_err(io::Error::other)?;
        stream.write_all(FIRST_LINE)?;
        stream.write_all(&(index.len() as u64).to_le_bytes())?;
        stream.write_all(&index)?;
        for part in parts {
            io::copy(&mut File::open(part.path())?, &mut stream)?;
        }
        stream.write_all(&stream.so_far().sha256.0)?;
        stream.flush()?;
        // Its next stop is often a drive that is about to be pulled out.
        stream.inner.get_ref().sync_all()?;
        Ok(stream.so_far())
    };
    let fingerprint = write().context("write", path)?;
    unfinished.rename_to(path)?;
    Ok(fingerprint)
}

/// An archive whose checksum holds.
pub struct Verified {
    pub index: ExportIndex,
    /// Where each of the index's parts starts.
    pub offsets: Vec<u64>,
    pub fingerprint: Fingerprint,
}

/// Reads the whole file, and writes nothing.
pub fn verify(path: &Path) -> Result<Verified, ExportArchiveError> {
    let metadata = path.metadata().context("read", path)?;
    if !metadata.is_file() {
        return Err(ExportArchiveError::NotAFile(path.to_owned()));
    }
    let mut file = BufReader::new(File::open(path).context("read", path)?);
    let mut first_line = Vec::new();
    let mut start = file.by_ref().take(FIRST_LINE.len() as u64);
    start.read_to_end(&mut first_line).context("read", path)?;
    if !FIRST_LINE.starts_with(&first_line) {
        return Err(match first_line.starts_with(NAME) {
            true => ExportArchiveError::OtherVersion(path.to_owned()),
            false => ExportArchiveError::OtherKind(path.to_owned()),
        });
    }
    match read_checked(&mut file, metadata.len()) {
        Ok(Some(verified)) => Ok(verified),
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
            Err(FileError::new("read", path, error).into())
        }
        _ => Err(ExportArchiveError::Damaged(path.to_owned())),
    }
}

/// `file` is past its first line. `None` if the rest does not add up.
fn read_checked(file: &mut impl Read, size: u64) -> io::Result<Option<Verified>> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let index_bytes = u64::from_le_bytes(length);
    if index_bytes > limits::REPLY.most {
        return Ok(None);
    }
    let mut index = Vec::new();
    file.take(index_bytes).read_to_end(&mut index)?;

    let mut seen = Hashing::new(io::sink());
    for bytes in [FIRST_LINE, &length, &index] {
        seen.write_all(bytes)?;
    }
    let mut offset = seen.bytes;
    let end = size.saturating_sub(CHECKSUM_BYTES);
    io::copy(&mut file.take(end.saturating_sub(offset)), &mut seen)?;
    let mut checksum = [0; CHECKSUM_BYTES as usize];
    file.read_exact(&mut checksum)?;
    if seen.so_far().sha256 != Digest(checksum) {
        return Ok(None);
    }
    seen.write_all(&checksum)?;

    let Ok(index) = postcard::from_bytes::<ExportIndex>(&index) else {
        return Ok(None);
    };
    let mut offsets = Vec::new();
    for part in &index.parts {
        offsets.push(offset);
        offset = offset.saturating_add(part.bytes);
    }
    Ok((offset == end).then(|| Verified {
        index,
        offsets,
        fingerprint: seen.so_far(),
    }))
}

pub fn unpack(
    path: &Path,
    offset: u64,
    part: &Part,
    builder: &mut PackageBuilder,
) -> Result<(), PackageError> {
    if part.bytes == 0 {
        return Ok(());
    }
    let mut file = File::open(path).context("read", path)?;
    file.seek(SeekFrom::Start(offset)).context("read", path)?;
    let stream = GzDecoder::new(BufReader::new(file.take(part.bytes)));
    tar::unpack(stream, builder, TarLinks::Stay)
}
