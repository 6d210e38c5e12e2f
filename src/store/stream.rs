//! Writes a stream to a file and hashes it on the way.

use std::io::{self, Read};
use std::path::Path;

use super::disk;
use super::error::PackageError;
use crate::model::digest::{Digest, Hasher};
use crate::model::file_error::IoContext;

const CHUNK: usize = 256 << 10;
/// Chunks that may wait for each thread.
const QUEUE: usize = 16;

/// Inflating, writing and hashing are each serial and about equally slow, so a large file gets a thread for each.
///
/// `buffer` is kept between files. `admit` hears of each piece before it is written, and may refuse it.
pub(super) fn write_and_hash(
    content: &mut dyn Read,
    path: &Path,
    buffer: &mut Vec<u8>,
    mut admit: impl FnMut(usize) -> Result<(), PackageError>,
) -> Result<Digest, PackageError> {
    let mut next = |chunk: &mut Vec<u8>| {
        chunk.resize(CHUNK, 0);
        let length = fill(content, chunk).map_err(PackageError::unreadable)?;
        admit(length).map(|()| length)
    };
    let (mut file, mut hasher, length) = (
        disk::create_file(path, 0o600)?,
        Hasher::default(),
        next(buffer)?,
    );
    disk::append(&mut file, path, &buffer[..length])?;
    hasher.update(&buffer[..length]);
    if length < CHUNK {
        return Ok(hasher.finish());
    }
    let (inflated, to_hash) = crossbeam_channel::bounded::<(Vec<u8>, usize)>(QUEUE);
    let (hashed, to_write) = crossbeam_channel::bounded(QUEUE);
    let (written, spare) = crossbeam_channel::unbounded();
    let hash = move || {
        let _ = to_hash
            .into_iter()
            .inspect(|(chunk, length)| hasher.update(&chunk[..*length]))
            .try_for_each(|piece| hashed.send(piece));
        hasher.finish()
    };
    let write = move || {
        to_write
            .into_iter()
            .try_for_each(|(chunk, length): (Vec<u8>, usize)| {
                disk::append(&mut file, path, &chunk[..length])
                    .map(|()| written.send(chunk).unwrap_or_default())
            })
    };
    std::thread::scope(|scope| {
        let inflated = inflated;
        let hashing = std::thread::Builder::new()
            .spawn_scoped(scope, hash)
            .context("start a thread to hash", path)?;
        let writing = std::thread::Builder::new()
            .spawn_scoped(scope, write)
            .context("start a thread to write", path)?;
        loop {
            let mut chunk = spare.try_recv().unwrap_or_default();
            let length = next(&mut chunk)?;
            if inflated.send((chunk, length)).is_err() || length < CHUNK {
                break;
            }
        }
        drop(inflated);
        let joined = hashing
            .join()
            .and_then(|digest| Ok(writing.join()?.map(|()| digest)));
        Ok(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
    })
}

/// Reads until `chunk` is full or the content ends.
pub fn fill(content: &mut dyn Read, chunk: &mut [u8]) -> io::Result<usize> {
    let mut length = 0;
    while length < chunk.len() {
        match content.read(&mut chunk[length..])? {
            0 => break,
            count => length += count,
        }
    }
    Ok(length)
}
