//! Writes a stream to a file and hashes it on the way.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use super::disk;
use super::error::PackageError;
use crate::model::digest::{Digest, Hasher};
use crate::model::file_error::{FileError, IoContext};
use crate::model::sync::lock;

const CHUNK_BYTES: usize = 256 << 10;
/// How many chunks may wait to be hashed.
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

/// Appends `content` to `file`, which lies at `path`, and returns its digest.
///
/// `admit` is given the length of each chunk before it is written, and may refuse it.
pub(super) fn write_and_hash(
    content: &mut dyn Read,
    file: &mut File,
    path: &Path,
    chunk: &mut Chunk,
    mut admit: impl FnMut(usize) -> Result<(), PackageError>,
) -> Result<Digest, PackageError> {
    let mut read = |chunk: &mut Chunk| {
        chunk.buffer.resize(CHUNK_BYTES, 0);
        chunk.length = fill(content, &mut chunk.buffer).map_err(PackageError::unreadable)?;
        admit(chunk.length)
    };
    let mut hasher = Hasher::default();
    let mut has_tried_threads = false;
    loop {
        read(chunk)?;
        disk::append(file, path, chunk.bytes())?;
        hasher.update(chunk.bytes());
        if chunk.is_last() {
            break;
        }
        if !has_tried_threads {
            has_tried_threads = true;
            if finish_on_two_threads(&mut read, &mut hasher, file, path)? {
                break;
            }
        }
    }
    Ok(hasher.finish())
}

/// Inflating and hashing are each serial, so a large file gets a thread for each. Which of them is slower depends
/// on the CPU, so whichever is ahead does the writing.
///
/// Returns false, having read nothing, if the system refuses a thread.
fn finish_on_two_threads(
    mut read: impl FnMut(&mut Chunk) -> Result<(), PackageError>,
    hasher: &mut Hasher,
    file: &mut File,
    path: &Path,
) -> Result<bool, PackageError> {
    let mut offset = file.stream_position().context("write", path)?;
    let file = Mutex::new(file);
    let write = |chunk: &Chunk, offset: u64| -> Result<(), FileError> {
        let mut file = lock(&file);
        file.seek(SeekFrom::Start(offset)).context("write", path)?;
        disk::append(&mut file, path, chunk.bytes())
    };
    let has_finished = thread::scope(|scope| -> Result<bool, PackageError> {
        // A chunk comes with its offset if it is still to be written. Dropping the sender ends the thread.
        let (to_hasher, unhashed) =
            crossbeam_channel::bounded::<(Chunk, Option<u64>)>(QUEUE_LENGTH);
        let (to_reader, spare) = crossbeam_channel::unbounded::<Chunk>();
        let hash = move || -> Result<(), FileError> {
            for (chunk, unwritten_at) in unhashed {
                hasher.update(chunk.bytes());
                if let Some(offset) = unwritten_at {
                    write(&chunk, offset)?;
                }
                let _ = to_reader.send(chunk);
            }
            Ok(())
        };
        let Ok(hashing) = thread::Builder::new().spawn_scoped(scope, hash) else {
            return Ok(false);
        };
        loop {
            let mut chunk = spare.try_recv().unwrap_or_default();
            read(&mut chunk)?;
            let unwritten_at = match to_hasher.len() < QUEUE_LENGTH / 4 {
                true => Some(offset),
                false => write(&chunk, offset).map(|()| None)?,
            };
            offset += chunk.length as u64;
            let is_last = chunk.is_last();
            // Sending fails only after the other thread has failed, and joining it tells why.
            if to_hasher.send((chunk, unwritten_at)).is_err() || is_last {
                break;
            }
        }
        drop(to_hasher);
        match hashing.join() {
            Ok(written) => written?,
            Err(panic) => std::panic::resume_unwind(panic),
        }
        Ok(true)
    })?;
    // A pack's next file follows here.
    lock(&file)
        .seek(SeekFrom::Start(offset))
        .context("write", path)?;
    Ok(has_finished)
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
