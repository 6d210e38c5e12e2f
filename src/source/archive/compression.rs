//! Decompresses a file that may hold several streams, and padding after them.
//!
//! The engines stop reading at tar's end marker, so they never see what follows. The `tar` of macOS
//! puts zeros there when it writes to a pipe.

use std::io::{self, BufRead, BufReader, Read, Seek};

use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;
use lzma_rust2::XzReader;

/// The most memory that an xz header may ask for, in KiB. `xz -9` needs 65 MiB.
const XZ_MEMORY: u32 = 256 << 10;

#[derive(Clone, Copy, Debug)]
pub(super) enum Compression {
    Gzip,
    Bzip2,
    Xz,
}

impl Compression {
    fn magic(self) -> &'static [u8] {
        match self {
            Self::Gzip => b"\x1f\x8b\x08",
            Self::Bzip2 => b"BZh",
            Self::Xz => b"\xfd7zXZ\0",
        }
    }

    pub fn decompress<R: Read + Seek>(self, file: R) -> impl Read {
        Streams {
            compression: self,
            current: Some(Stream::start(self, BufReader::new(file))),
        }
    }
}

/// Each stream is held to its own checksum. What follows the last one is ignored.
struct Streams<R: Read> {
    compression: Compression,
    current: Option<Stream<BufReader<R>>>,
}

impl<R: Read + Seek> Read for Streams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.current {
            let count = stream.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            if let Some(mut rest) = self.current.take().map(Stream::into_rest)
                && finds_next_stream(&mut rest, self.compression.magic())?
            {
                self.current = Some(Stream::start(self.compression, rest));
            }
        }
        Ok(0)
    }
}

/// Passes over zeros, which xz also allows between streams.
fn finds_next_stream(rest: &mut BufReader<impl Read + Seek>, magic: &[u8]) -> io::Result<bool> {
    while let zeros @ 1.. = rest
        .fill_buf()?
        .iter()
        .take_while(|byte| **byte == 0)
        .count()
    {
        rest.consume(zeros);
    }
    let mut start = Vec::new();
    rest.take(magic.len() as u64).read_to_end(&mut start)?;
    rest.seek_relative(-(start.len() as i64))?;
    Ok(start == magic)
}

enum Stream<R: BufRead> {
    Gzip(Box<GzDecoder<R>>),
    Bzip2(BzDecoder<R>),
    Xz(Box<XzReader<R>>),
}

impl<R: BufRead> Stream<R> {
    fn start(compression: Compression, file: R) -> Self {
        match compression {
            Compression::Gzip => Self::Gzip(GzDecoder::new(file).into()),
            Compression::Bzip2 => Self::Bzip2(BzDecoder::new(file)),
            Compression::Xz => Self::Xz(XzReader::new_mem_limit(file, false, XZ_MEMORY).into()),
        }
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Gzip(decoder) => decoder.read(buffer),
            Self::Bzip2(decoder) => decoder.read(buffer),
            Self::Xz(decoder) => decoder.read(buffer),
        }
    }

    fn into_rest(self) -> R {
        match self {
            Self::Gzip(decoder) => decoder.into_inner(),
            Self::Bzip2(decoder) => decoder.into_inner(),
            Self::Xz(decoder) => decoder.into_inner(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text `ab`, compressed.
    const STREAMS: [(Compression, &str); 3] = [
        (
            Compression::Gzip,
            "1f8b08000000000002034b4c02006d48839e02000000",
        ),
        (
            Compression::Bzip2,
            "425a6839314159265359e993fdcd000000010030002000210082b177245385090e993fdcd0",
        ),
        (
            Compression::Xz,
            "fd377a585a000004e6d6b4460200210116000000742fe5a30100016162000000\
             46b0840e207365bc00011a02dc2ea57e1fb6f37d010000000004595a",
        ),
    ];

    fn decompressed(compression: Compression, pieces: &[&[u8]]) -> io::Result<String> {
        io::read_to_string(compression.decompress(io::Cursor::new(pieces.concat())))
    }

    #[test]
    fn what_follows_the_last_stream_is_ignored() {
        for (compression, stream) in STREAMS {
            let stream = hex::decode(stream).unwrap();
            for padding in [&[][..], &[0], &[0; 10_001], b"\n", b"\0\0signature"] {
                let once = decompressed(compression, &[&stream, padding]);
                let twice = decompressed(compression, &[&stream, &stream, padding]);
                assert_eq!([once.unwrap(), twice.unwrap()], ["ab", "abab"]);
            }
        }
    }

    #[test]
    fn a_stream_without_its_trailer_is_an_error() {
        for (compression, stream) in STREAMS {
            let stream = hex::decode(stream).unwrap();
            let cut = &stream[..stream.len() - 8];
            for pieces in [&[cut][..], &[cut, &[0; 512]], &[&stream, cut]] {
                assert!(
                    decompressed(compression, pieces).is_err(),
                    "{compression:?}"
                );
            }
        }
    }
}
