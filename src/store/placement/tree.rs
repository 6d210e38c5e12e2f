//! Makes a package's folders and links, and leaves its files to the caller.

use std::path::Path;

use crate::model::file_error::FileError;
use crate::store::disk;
use crate::store::package::{Entry, FileFacts, Kind, native_path};

/// Makes `entries`, each with its position in the package, in `target`.
///
/// Links come last, so that nothing is written through one.
pub fn build(
    entries: &[(usize, &Entry)],
    target: &Path,
    mut place_file: impl FnMut(usize, FileFacts) -> Result<(), FileError>,
) -> Result<(), FileError> {
    for (position, entry) in entries {
        match &entry.kind {
            Kind::Folder => disk::create_folder(&target.join(entry.path()))?,
            Kind::File(facts) => place_file(*position, *facts)?,
            Kind::Link(_) => {}
        }
    }
    entries.iter().try_for_each(|(_, entry)| match &entry.kind {
        Kind::Link(link) => disk::symlink(&native_path(link), &target.join(entry.path())),
        _ => Ok(()),
    })
}
