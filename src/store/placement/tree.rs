//! Makes a package's folders and links, and leaves its files to the caller.

use std::path::Path;

use crate::model::file_error::FileError;
use crate::store::disk;
use crate::store::package::{Entry, FileFacts, Kind, native_path};

/// Makes `entries` in `target`. Links come last, so that nothing is written through one.
pub fn build<'a>(
    mut entries: impl Iterator<Item = &'a Entry> + Clone,
    target: &Path,
    mut place_file: impl FnMut(&Entry, FileFacts) -> Result<(), FileError>,
) -> Result<(), FileError> {
    for entry in entries.clone() {
        match &entry.kind {
            Kind::Folder => disk::create_folder(&target.join(entry.path()))?,
            Kind::File(facts) => place_file(entry, *facts)?,
            Kind::Link(_) => {}
        }
    }
    entries.try_for_each(|entry| match &entry.kind {
        Kind::Link(link) => disk::symlink(&native_path(link), &target.join(entry.path())),
        _ => Ok(()),
    })
}
