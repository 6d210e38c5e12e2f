//! Every change to the disk goes through here, so that each error names its path and tests can fail any step.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::SystemTime;

use walkdir::WalkDir;

use crate::model::digest::Digest;
use crate::model::file_error::{FileError, IoContext};
use crate::model::limits::Limit;
use crate::os;
pub use crate::os::mode_of;

const UNFINISHED: &str = "tfinit-new";

/// Makes one change to the disk. `action` completes "Cannot ... PATH".
pub(super) fn change<T>(
    action: &'static str,
    path: &Path,
    work: impl FnOnce() -> io::Result<T>,
) -> Result<T, FileError> {
    #[cfg(feature = "internals")]
    super::faults::step().context(action, path)?;
    work().context(action, path)
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

pub fn create_folder(path: &Path) -> Result<(), FileError> {
    change("create", path, || fs::create_dir(path))
}

/// The umask applies to `mode`.
pub(super) fn create_folder_with_mode(path: &Path, mode: u32) -> Result<(), FileError> {
    change("create", path, || os::create_folder(path, mode))
}

pub fn create_folders(path: &Path) -> Result<(), FileError> {
    change("create", path, || fs::create_dir_all(path))
}

/// The file must be new, so nothing is ever written through a link.
pub fn create_file(path: &Path, mode: u32) -> Result<File, FileError> {
    let mut options = os::options_with_mode(mode);
    change("create", path, || {
        options.write(true).create_new(true).open(path)
    })
}

pub fn append(file: &mut File, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    change("write", path, || file.write_all(bytes))
}

pub fn write(path: &Path, bytes: &[u8], mode: u32) -> Result<(), FileError> {
    append(&mut create_file(path, mode)?, path, bytes)
}

pub fn copy(from: &Path, to: &Path) -> Result<(), FileError> {
    change("copy a file to", to, || fs::copy(from, to).map(drop))
}

pub(super) fn open_lock_file(path: &Path) -> Result<File, FileError> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    // In a cache that users share, another user's lock file can still be locked if it can be read.
    change("open", path, || {
        options
            .open(path)
            .or_else(|error| File::open(path).map_err(|_| error))
    })
}

pub fn rename(from: &Path, to: &Path) -> Result<(), FileError> {
    change("replace", to, || os::rename(from, to))
}

/// Removes a file, a link or a whole folder, if there is one.
pub fn remove(path: &Path) -> Result<(), FileError> {
    let found = match fs::symlink_metadata(path) {
        Err(error) if is_absent(&error) => return Ok(()),
        found => found.context("remove", path)?,
    };
    change("remove", path, || match os::remove(path, &found) {
        Err(error) if is_absent(&error) => Ok(()),
        outcome => outcome,
    })
}

/// It fails if the folder holds anything.
pub fn remove_empty_folder(path: &Path) -> Result<(), FileError> {
    change("remove", path, || fs::remove_dir(path))
}

/// Like `remove`, for a folder into which another program may have put read-only folders.
pub fn remove_with_read_only_folders(path: &Path) -> Result<(), FileError> {
    match remove(path) {
        Err(FileError::Io { cause, .. }) if cause.kind() == ErrorKind::PermissionDenied => {}
        outcome => return outcome,
    }
    let walk = WalkDir::new(path).follow_root_links(false);
    for found in walk.into_iter().flatten() {
        if found.file_type().is_dir() {
            set_mode(found.path(), 0o700)?;
        }
    }
    remove(path)
}

pub fn symlink(target: &Path, path: &Path) -> Result<(), FileError> {
    let leads_to_folder = || path.with_file_name(target).is_dir();
    change("link", path, || os::symlink(target, path, leads_to_folder))
}

/// As `symlink`, to an absolute folder. Without the right to make one, Windows gets a junction.
pub fn link_folder(folder: &Path, path: &Path) -> Result<(), FileError> {
    change("link", path, || os::link_folder(folder, path))
}

pub fn set_modified(path: &Path, time: SystemTime) -> Result<(), FileError> {
    change("set the time of", path, || os::set_modified(path, time))
}

/// Sets exactly `mode`, whatever the umask.
pub fn set_mode(path: &Path, mode: u32) -> Result<(), FileError> {
    change("set the mode of", path, || os::set_mode(path, mode))
}

/// What a power cut may do to a file that is being replaced.
#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// The old content or the new survives. Costs a sync, except where there was no file to lose.
    Synced,
    /// It may be left empty, which its reader takes for "nothing done yet".
    Derived,
    /// It may be missing for a moment, too. That spares the flush which ext4 forces on a rename over a file.
    Disposable,
}

/// Who may read a file that is being replaced.
pub enum Access {
    /// Readable by all, whatever the umask.
    Everyone,
    Umask,
    Owner,
}

/// Replaces a file whole. The caller must hold the root's lock, because the temporary name is fixed:
/// that way the next run overwrites what a killed one left.
pub fn replace(
    path: &Path,
    bytes: &[u8],
    access: Access,
    durability: Durability,
) -> Result<(), FileError> {
    remove_unfinished(path)?;
    let temporary = path.with_added_extension(UNFINISHED);
    let write_and_rename = || {
        let mode = match access {
            Access::Owner => 0o600,
            Access::Everyone | Access::Umask => 0o666,
        };
        let mut file = create_file(&temporary, mode)?;
        append(&mut file, path, bytes)?;
        if matches!(access, Access::Everyone) {
            set_mode(&temporary, 0o644)?;
        }
        if durability == Durability::Synced && path.exists() {
            change("sync", path, || file.sync_data())?;
        }
        drop(file);
        if durability == Durability::Disposable {
            remove(path)?;
        }
        rename(&temporary, path)
    };
    write_and_rename().inspect_err(|_| {
        let _ = remove(&temporary);
    })
}

/// Removes what a run that was killed in `replace` left beside `path`.
pub fn remove_unfinished(path: &Path) -> Result<(), FileError> {
    remove(&path.with_added_extension(UNFINISHED))
}

pub fn hash_file(path: &Path) -> Result<Digest, FileError> {
    File::open(path)
        .and_then(Digest::of_reader)
        .context("read", path)
}

/// Whether `path` is a pipe, a device or one of this process's descriptors. A child could not read it again.
pub fn is_stream(path: &Path) -> bool {
    let is_descriptor = ["/dev/stdin", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|start| path.starts_with(start));
    match path.metadata() {
        Ok(metadata) => !metadata.is_dir() && (is_descriptor || !metadata.is_file()),
        // That of Windows has no metadata.
        Err(_) => os::IS_WINDOWS && os::is_null_device(path),
    }
}

/// It blocks until the writer is done.
pub fn read_stream(path: &Path, limit: Limit) -> Result<Vec<u8>, FileError> {
    let stream = File::open(path).context("read", path)?;
    let mut bytes = Vec::new();
    stream
        .take(limit.most + 1)
        .read_to_end(&mut bytes)
        .context("read", path)?;
    limit.check(bytes.len() as u64, path.display())?;
    Ok(bytes)
}

/// Returns the content and the metadata from before it was read, or `None` if there is no such file.
pub fn read(path: &Path, limit: Limit) -> Result<Option<(Vec<u8>, Metadata)>, FileError> {
    let metadata = match fs::metadata(path) {
        Err(error) if is_absent(&error) => return Ok(None),
        found => found.context("read", path)?,
    };
    // Opening a pipe or a device could block for ever.
    if !metadata.is_file() {
        return Err(FileError::new(
            "read",
            path,
            io::Error::other("it is not a regular file"),
        ));
    }
    limit.check(metadata.len(), path.display())?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    let file = match File::open(path) {
        Err(error) if is_absent(&error) => return Ok(None),
        opened => opened.context("read", path)?,
    };
    file.take(limit.most)
        .read_to_end(&mut bytes)
        .context("read", path)?;
    Ok(Some((bytes, metadata)))
}
