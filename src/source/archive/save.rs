//! Writes an arriving archive to disk.

use std::io::Read;
use std::path::Path;

use crate::model::digest::{Digest, Hasher};
use crate::store::disk;
use crate::store::error::PackageError;
use crate::store::stream::fill;

/// Writes a stream to a new file and gives its digest. `written` hears of each piece once it is in the file.
pub fn save(
    stream: &mut dyn Read,
    path: &Path,
    mut written: impl FnMut(usize),
) -> Result<Digest, PackageError> {
    let mut file = disk::create_file(path, 0o666)?;
    let mut hasher = Hasher::default();
    let mut chunk = vec![0; 256 << 10];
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
