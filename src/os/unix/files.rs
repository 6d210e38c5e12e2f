//! Names, modes, links and identities of files.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::os::types::{FileStatus, Identity, RealPath};

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        self.canonicalize()
    }
}

/// The bytes need not be UTF-8.
pub fn path_of(bytes: Cow<'_, [u8]>) -> Cow<'_, Path> {
    match bytes {
        Cow::Borrowed(bytes) => Cow::Borrowed(Path::new(OsStr::from_bytes(bytes))),
        Cow::Owned(bytes) => Cow::Owned(OsString::from_vec(bytes).into()),
    }
}

pub fn is_null_device(path: &Path) -> bool {
    path.real_path()
        .is_ok_and(|real| real == Path::new("/dev/null"))
}

/// The umask applies to `mode`.
pub fn create_folder(path: &Path, mode: u32) -> io::Result<()> {
    DirBuilder::new().mode(mode).create(path)
}

/// Options that give a new file `mode`, less the umask.
pub fn options_with_mode(mode: u32) -> OpenOptions {
    let mut options = OpenOptions::new();
    options.mode(mode);
    options
}

/// The permission bits, on systems that have them.
pub fn mode_of(metadata: &Metadata) -> Option<u32> {
    Some(metadata.mode() & 0o777)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

/// Whether this user made the file, which lies in the temporary folder.
pub fn is_own(metadata: &Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw()
}

/// Whether any user can put something into `folder`, as into `/tmp`.
pub fn is_public(folder: &Path) -> bool {
    const STICKY_AND_WRITABLE_BY_ALL: u32 = 0o1002;
    let mode = folder.metadata().map_or(0, |metadata| metadata.mode());
    mode & STICKY_AND_WRITABLE_BY_ALL == STICKY_AND_WRITABLE_BY_ALL
}

/// `metadata` is that of `path`, with links followed.
pub fn status_of(_: &Path, metadata: &Metadata) -> FileStatus {
    FileStatus {
        size: metadata.len(),
        modified: (metadata.mtime(), metadata.mtime_nsec()),
        changed: (metadata.ctime(), metadata.ctime_nsec()),
        inode: metadata.ino(),
    }
}

/// `metadata` is that of `path`, with links followed.
pub fn identity_of(_: &Path, metadata: &Metadata) -> Option<Identity> {
    Some(Identity {
        file: (metadata.dev(), metadata.ino()),
        hard_links: metadata.nlink(),
    })
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

/// Removes a file, a link or a whole folder. `found` is its metadata, with no link followed.
pub fn remove(path: &Path, found: &Metadata) -> io::Result<()> {
    match found.is_dir() {
        true => fs::remove_dir_all(path),
        false => fs::remove_file(path),
    }
}

/// `leads_to_folder` is asked only where links have kinds. The error is `Unsupported` where this user can make none.
pub fn symlink(
    target: &Path,
    path: &Path,
    _leads_to_folder: impl FnOnce() -> bool,
) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Makes any kind of link that leads to the absolute `folder`.
pub fn link_folder(folder: &Path, path: &Path) -> io::Result<()> {
    symlink(folder, path, || true)
}
