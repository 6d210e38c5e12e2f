//! Writes a stream to a file and hashes it on the way.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::thread;

use super::disk;
use super::error::PackageError;
use crate::model::digest::{Digest, Hasher};
use crate::model::file_error::FileError;

const CHUNK_BYTES: usize = 256 << 10;
/// How many chunks may wait for each thread.
const QUEUE_LENGTH: usize = 16;

/// A buffer that is used again and again, so that it is zeroed only once.
#[derive(Default)]
pub(super) struct Chunk {
    buffer: Vec<u8>,
    length: usize,
}

impl Chunk {
    fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    fn is_last(&self) -> bool {
        self.length < CHUNK_BYTES
    }
}

/// Writes `content` to a new file at `path`, and returns its digest.
///
/// `admit` is given the length of each chunk before it is written, and may refuse it.
pub(super) fn write_and_hash(
    content: &mut dyn Read,
    path: &Path,
    chunk: &mut Chunk,
    mut admit: impl FnMut(usize) -> Result<(), PackageError>,
) -> Result<Digest, PackageError> {
    let mut read = |chunk: &mut Chunk| {
        chunk.buffer.resize(CHUNK_BYTES, 0);
        chunk.length = fill(content, &mut chunk.buffer).map_err(PackageError::unreadable)?;
        admit(chunk.length)
    };
    let mut file = disk::create_file(path, 0o600)?;
    let mut hasher = Hasher::default();
    let mut has_tried_threads = false;
    loop {
        read(chunk)?;
        disk::append(&mut file, path, chunk.bytes())?;
        hasher.update(chunk.bytes());
        if chunk.is_last() {
            break;
        }
        if !has_tried_threads {
            has_tried_threads = true;
            if finish_on_threads(&mut read, &mut hasher, &mut file, path)? {
                break;
            }
        }
    }
    Ok(hasher.finish())
}

/// Inflating, hashing and writing are each serial and about equally slow, so a large file gets a
/// thread for each. Returns false, having read nothing, if the system refuses a thread.
fn finish_on_threads(
    mut read: impl FnMut(&mut Chunk) -> Result<(), PackageError>,
    hasher: &mut Hasher,
    file: &mut File,
    path: &Path,
) -> Result<bool, PackageError> {
    thread::scope(|scope| {
        // Each stage ends when the one before it drops its sender, also on an early return.
        let (to_hasher, unhashed) = crossbeam_channel::bounded::<Chunk>(QUEUE_LENGTH);
        let (to_writer, unwritten) = crossbeam_channel::bounded::<Chunk>(QUEUE_LENGTH);
        let (to_reader, spare) = crossbeam_channel::unbounded::<Chunk>();
        let hash = move || {
            for chunk in unhashed {
                hasher.update(chunk.bytes());
                if to_writer.send(chunk).is_err() {
                    break;
                }
            }
        };
        let write = move || -> Result<(), FileError> {
            for chunk in unwritten {
                disk::append(file, path, chunk.bytes())?;
                let _ = to_reader.send(chunk);
            }
            Ok(())
        };
        if thread::Builder::new().spawn_scoped(scope, hash).is_err() {
            return Ok(false);
        }
        let Ok(writer) = thread::Builder::new().spawn_scoped(scope, write) else {
            return Ok(false);
        };

        loop {
            let mut chunk = spare.try_recv().unwrap_or_default();
            read(&mut chunk)?;
            let is_last = chunk.is_last();
            // Sending fails only after the writer has failed, and joining it tells why.
            if to_hasher.send(chunk).is_err() || is_last {
                break;
            }
        }
        drop(to_hasher);
        match writer.join() {
            Ok(written) => written?,
            Err(panic) => std::panic::resume_unwind(panic),
        }
        Ok(true)
    })
}

/// Reads until `buffer` is full or the content ends, and returns the number of bytes read.
pub fn fill(content: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    while length < buffer.len() {
        match content.read(&mut buffer[length..]) {
            Ok(0) => break,
            Ok(count) => length += count,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(length)
}
