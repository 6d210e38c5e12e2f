//! Unpacks a zip while it is still arriving.
//!
//! A zip's truth is the directory at its end. So what was unpacked early is kept only if that directory agrees,
//! and anything unusual is unpacked again from the finished file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use ::zip::CompressionMethod;
use crossbeam_channel::Receiver;
use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;

use super::save::save;
use super::zip;
use crate::model::digest::Digest;
use crate::model::file_error::IoContext;
use crate::model::limits;
use crate::model::package_hash::PackageHash;
use crate::store::builder::PackageBuilder;
use crate::store::error::PackageError;
use crate::store::{Cache, Scratch};

const ENTRY: &[u8; 4] = b"PK\x03\x04";
const DIRECTORY: &[u8; 4] = b"PK\x01\x02";
const ENCRYPTED: u16 = 1;
const SIZES_FOLLOW: u16 = 1 << 3;
const STORED: u16 = 0;
const DEFLATED: u16 = 8;

/// A zip that has arrived whole. Nothing of it is in the store yet.
pub struct Received {
    pub digest: Digest,
    pub file: Scratch,
    /// When the early unpacking ran.
    pub unpacking: Range<Instant>,
    early: Option<(PackageBuilder, Vec<Streamed>)>,
}

struct Streamed {
    name: Vec<u8>,
    layout: Layout,
    digest: Digest,
}

/// What the directory must say of an entry, for a reader that starts there to get the same bytes.
#[derive(PartialEq)]
struct Layout {
    offset: u64,
    method: CompressionMethod,
    stored_size: u64,
    size: u64,
    crc: u32,
}

/// This thread receives and hashes the zip, a second inflates it, and the builder hashes large files on a third.
pub fn receive_zip(stream: &mut dyn Read, cache: &Cache) -> Result<Received, PackageError> {
    let (file, mut builder) = (
        cache.scratch()?,
        PackageBuilder::new(cache, limits::UNPACKED_PROVIDER)?,
    );
    let (arrived, arrivals) = crossbeam_channel::unbounded();
    let (path, start) = (file.path(), Instant::now());
    let (digest, early) = std::thread::scope(|scope| {
        let unpack = move || {
            // The file is the queue between the two threads, so a slow disk or core never holds up the link.
            let mut growing = BufReader::with_capacity(
                128 << 10,
                Growing {
                    path,
                    file: None,
                    arrivals,
                    available: 0,
                    position: 0,
                },
            );
            unpack_entries(&mut growing, &mut builder).map(|entries| (builder, entries))
        };
        let unpacking = std::thread::Builder::new()
            .spawn_scoped(scope, unpack)
            .context("start a thread to unpack", path)?;
        let digest = save(stream, path, move |length| {
            arrived.send(length).unwrap_or_default()
        });
        digest.map(|digest| (digest, unpacking.join().ok().flatten()))
    })?;
    Ok(Received {
        digest,
        file,
        unpacking: start..Instant::now(),
        early,
    })
}

impl Received {
    /// The unpacked files, and the zip's own `h1:`.
    pub fn unpacked(
        &mut self,
        cache: &Cache,
    ) -> Result<(PackageBuilder, PackageHash), PackageError> {
        if let Some(confirmed) = self
            .early
            .take()
            .and_then(|(builder, entries)| confirm(self.file.path(), builder, &entries))
        {
            return Ok(confirmed);
        }
        let mut builder = PackageBuilder::new(cache, limits::UNPACKED_PROVIDER)?;
        zip::unpack(self.file.path(), &mut builder).map(|h1| (builder, h1))
    }
}

fn confirm(
    path: &Path,
    mut builder: PackageBuilder,
    entries: &[Streamed],
) -> Option<(PackageBuilder, PackageHash)> {
    let mut archive = zip::open(path)
        .ok()
        .filter(|archive| archive.len() == entries.len())?;
    for (index, streamed) in entries.iter().enumerate() {
        let listed = archive.by_index_raw(index).ok()?;
        let layout = Layout {
            offset: listed.header_start(),
            method: listed.compression(),
            stored_size: listed.compressed_size(),
            size: listed.size(),
            crc: listed.crc32(),
        };
        if listed.encrypted() || listed.name_raw() != streamed.name || layout != streamed.layout {
            return None;
        }
        builder.set_mode(&streamed.name, listed.unix_mode().unwrap_or(0));
    }
    Some((
        builder,
        zip::h1(entries.iter().map(|entry| (&entry.name[..], entry.digest))),
    ))
}

/// `None` for anything that cannot be read front to back, errors included: the second try reports them.
fn unpack_entries(
    stream: &mut BufReader<Growing<'_>>,
    builder: &mut PackageBuilder,
) -> Option<Vec<Streamed>> {
    let mut entries = Vec::new();
    while next_signature(stream)? == *ENTRY {
        let offset = position(stream) - 4;
        let mut header = [0; 26];
        stream.read_exact(&mut header).ok()?;
        let field = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
        let (flags, method, stored_size) = (
            field(2),
            field(4),
            u32::from(field(14)) | u32::from(field(16)) << 16,
        );
        let mut name = vec![0; usize::from(field(22)) + usize::from(field(24))];
        stream.read_exact(&mut name).ok()?;
        name.truncate(field(22).into());
        let start = position(stream);
        let content: Box<dyn Read + '_> = match method {
            _ if flags & ENCRYPTED != 0 => return None,
            DEFLATED => Box::new(DeflateDecoder::new(&mut *stream)),
            STORED if flags & SIZES_FOLLOW == 0 && stored_size != u32::MAX => {
                Box::new(stream.take(stored_size.into()))
            }
            _ => return None,
        };
        let mut content = CrcReader::new(content.take(u64::MAX));
        let digest = zip::add_entry(builder, &name, 0, &mut content).ok()?;
        // Reaches the end of a folder's empty stream.
        if content.read(&mut [0]).ok()? != 0 {
            return None;
        }
        // The count that `Crc` keeps wraps at 4 GiB.
        let (crc, size) = (content.crc().sum(), u64::MAX - content.into_inner().limit());
        let method = if method == DEFLATED {
            CompressionMethod::Deflated
        } else {
            CompressionMethod::Stored
        };
        let layout = Layout {
            offset,
            method,
            stored_size: position(stream) - start,
            size,
            crc,
        };
        entries.push(Streamed {
            name,
            layout,
            digest,
        });
    }
    Some(entries)
}

fn position(stream: &BufReader<Growing<'_>>) -> u64 {
    stream.get_ref().position - stream.buffer().len() as u64
}

/// Skips the sizes that may follow an entry, which take up to 24 bytes.
fn next_signature(stream: &mut impl BufRead) -> Option<[u8; 4]> {
    let mut window = [0; 4];
    stream
        .take(28)
        .bytes()
        .map_while(io::Result::ok)
        .find_map(|byte| {
            window = [window[1], window[2], window[3], byte];
            [ENTRY, DIRECTORY].contains(&&window).then_some(window)
        })
}

/// Reads a file as another thread writes it.
struct Growing<'a> {
    path: &'a Path,
    file: Option<File>,
    arrivals: Receiver<usize>,
    available: usize,
    position: u64,
}

impl Read for Growing<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.available == 0 {
            let Ok(length) = self.arrivals.recv() else {
                return Ok(0);
            };
            self.available = length;
        }
        let file = match &mut self.file {
            Some(file) => file,
            unopened => unopened.insert(File::open(self.path)?),
        };
        let wanted = buffer.len().min(self.available);
        let count = file.read(&mut buffer[..wanted])?;
        (self.available, self.position) = (self.available - count, self.position + count as u64);
        Ok(count)
    }
}
