//! Names, links and identities of files. There are no modes: a file takes its access rules from its folder.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, symlink_dir, symlink_file};
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};
use std::time::{Duration, SystemTime};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_DIR_NOT_EMPTY, ERROR_INVALID_FUNCTION, ERROR_LOCK_VIOLATION,
    ERROR_NOT_SUPPORTED, ERROR_PRIVILEGE_NOT_HELD, ERROR_SHARING_VIOLATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES,
    FileBasicInfo, GetFileInformationByHandleEx,
};

use crate::os::types::{FileStatus, Identity, RealPath};

/// The pauses double, and add up to four seconds.
const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(2048);

impl RealPath for Path {
    /// The standard library puts the prefix back wherever a path is too long to do without.
    fn real_path(&self) -> io::Result<PathBuf> {
        Ok(without_verbatim_prefix(self.canonicalize()?))
    }
}

fn without_verbatim_prefix(path: PathBuf) -> PathBuf {
    let mut parts = path.components();
    let Some(Component::Prefix(prefix)) = parts.next() else {
        return path;
    };
    let start = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => format!("{}:", char::from(letter)).into(),
        Prefix::VerbatimUNC(server, share) => {
            OsString::from_iter([r"\\".as_ref(), server, r"\".as_ref(), share])
        }
        _ => return path,
    };
    let mut plain = PathBuf::from(start);
    plain.extend(parts);
    plain
}

pub fn path_of(bytes: Cow<'_, [u8]>) -> Cow<'_, Path> {
    Cow::Owned(String::from_utf8_lossy(&bytes).into_owned().into())
}

pub fn is_null_device(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case("NUL"))
}

pub fn create_folder(path: &Path, _mode: u32) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn options_with_mode(_mode: u32) -> OpenOptions {
    OpenOptions::new()
}

pub fn mode_of(_: &Metadata) -> Option<u32> {
    None
}

pub fn set_mode(_: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    open_attributes(path, FILE_WRITE_ATTRIBUTES)?.set_modified(time)
}

/// This works for a folder, a read-only file and a running program too, and no virus scanner reads the content for it.
fn open_attributes(path: &Path, access: u32) -> io::Result<File> {
    OpenOptions::new()
        .access_mode(access)
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)
}

/// Each user has a temporary folder of their own.
pub fn is_own(_: &Metadata) -> bool {
    true
}

/// That is the top of a drive.
pub fn is_public(folder: &Path) -> bool {
    folder.parent().is_none()
}

/// The time of the last change and the file's number take a handle. If the file changes between `metadata` and this
/// look, that time is too new to be trusted.
pub fn status_of(path: &Path, metadata: &Metadata) -> FileStatus {
    let file = open_attributes(path, FILE_READ_ATTRIBUTES).ok();
    let changed = file.as_ref().and_then(change_time);
    let information = file.and_then(|file| winapi_util::file::information(&file).ok());
    FileStatus {
        size: metadata.len(),
        modified: since_epoch(metadata.last_write_time().cast_signed()),
        changed: since_epoch(changed.unwrap_or(0)),
        inode: information.map_or(0, |information| information.file_index()),
    }
}

/// FAT keeps none, and gives zero.
fn change_time(file: &File) -> Option<i64> {
    let mut times = FILE_BASIC_INFO::default();
    // SAFETY: The handle is open, and the buffer has the type and size that this class of information needs.
    let succeeded = unsafe {
        GetFileInformationByHandleEx(
            file.as_raw_handle(),
            FileBasicInfo,
            (&raw mut times).cast(),
            size_of_val(&times) as u32,
        )
    };
    (succeeded != 0).then_some(times.ChangeTime)
}

/// Windows counts tenths of microseconds from the year 1601.
fn since_epoch(ticks: i64) -> (i64, i64) {
    const TICKS_A_SECOND: i64 = 10_000_000;
    const SECONDS_TO_1970: i64 = 11_644_473_600;
    (
        ticks / TICKS_A_SECOND - SECONDS_TO_1970,
        ticks % TICKS_A_SECOND * 100,
    )
}

pub fn identity_of(path: &Path, _: &Metadata) -> Option<Identity> {
    let file = open_attributes(path, FILE_READ_ATTRIBUTES).ok()?;
    let information = winapi_util::file::information(&file).ok()?;
    // Some network drives give every file the number zero.
    (information.file_index() != 0).then(|| Identity {
        file: (information.volume_serial_number(), information.file_index()),
        hard_links: information.number_of_links(),
    })
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    while_in_use(|| fs::rename(from, to))
}

/// A link to a folder is removed as a folder is, even if it leads nowhere.
pub fn remove(path: &Path, found: &Metadata) -> io::Result<()> {
    while_in_use(|| {
        if found.is_dir() {
            fs::remove_dir_all(path)
        } else if found.file_type().is_symlink_dir() {
            fs::remove_dir(path)
        } else {
            fs::remove_file(path)
        }
    })
}

/// Virus scanners and indexers open each new file for a moment, and meanwhile neither it nor its folder can go.
fn while_in_use(change: impl Fn() -> io::Result<()>) -> io::Result<()> {
    const IN_USE: [u32; 4] = [
        ERROR_ACCESS_DENIED,
        ERROR_SHARING_VIOLATION,
        ERROR_LOCK_VIOLATION,
        ERROR_DIR_NOT_EMPTY,
    ];
    let mut pause = FIRST_PAUSE;
    loop {
        match change() {
            Err(error) if is_one_of(&error, &IN_USE) && pause <= LONGEST_PAUSE => {}
            outcome => return outcome,
        }
        std::thread::sleep(pause);
        pause *= 2;
    }
}

fn is_one_of(error: &io::Error, codes: &[u32]) -> bool {
    error
        .raw_os_error()
        .is_some_and(|code| codes.contains(&code.cast_unsigned()))
}

pub fn symlink(
    target: &Path,
    path: &Path,
    leads_to_folder: impl FnOnce() -> bool,
) -> io::Result<()> {
    const REFUSALS: [u32; 3] = [
        ERROR_PRIVILEGE_NOT_HELD,
        ERROR_INVALID_FUNCTION,
        ERROR_NOT_SUPPORTED,
    ];
    // A target with forward slashes would lead nowhere.
    let target: PathBuf = target.components().collect();
    let made = match leads_to_folder() {
        true => symlink_dir(target, path),
        false => symlink_file(target, path),
    };
    match made {
        Err(error) if !is_one_of(&error, &REFUSALS) => Err(error),
        // Wine reports success, and makes nothing.
        Ok(()) if path.is_symlink() => Ok(()),
        _ => Err(io::Error::new(
            ErrorKind::Unsupported,
            "Windows makes symbolic links only on NTFS or ReFS, in Developer Mode or for an administrator",
        )),
    }
}

/// A junction needs no right, but cannot lead to a network drive.
pub fn link_folder(folder: &Path, path: &Path) -> io::Result<()> {
    match symlink(folder, path, || true) {
        Err(error) if error.kind() == ErrorKind::Unsupported => {}
        outcome => return outcome,
    }
    // A failure may leave an empty folder, which would pass for a module.
    junction::create(folder, path).inspect_err(|_| drop(fs::remove_dir(path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_paths_are_spelled_as_users_spell_them() {
        for (verbatim, plain) in [
            (r"\\?\C:\", r"C:\"),
            (r"\\?\C:\a\b", r"C:\a\b"),
            (r"\\?\UNC\server\share\a", r"\\server\share\a"),
            (r"\\?\Volume{1}\a", r"\\?\Volume{1}\a"),
        ] {
            assert_eq!(without_verbatim_prefix(verbatim.into()).as_os_str(), plain);
        }
    }

    #[test]
    fn a_change_is_tried_again_only_while_the_file_is_in_use() {
        let attempts_after_two_of = |code: u32| {
            let attempts = std::cell::Cell::new(0);
            let _ = while_in_use(|| match attempts.replace(attempts.get() + 1) {
                0 | 1 => Err(io::Error::from_raw_os_error(code.cast_signed())),
                _ => Ok(()),
            });
            attempts.get()
        };
        assert_eq!(attempts_after_two_of(ERROR_SHARING_VIOLATION), 3);
        assert_eq!(attempts_after_two_of(ERROR_NOT_SUPPORTED), 1);
    }

    #[test]
    fn a_file_that_a_scanner_holds_is_not_replaced_until_it_lets_go() {
        let folder = tempfile::tempdir().unwrap();
        let [old, new] = ["old", "new"].map(|name| folder.path().join(name));
        fs::write(&old, "old").unwrap();
        fs::write(&new, "new").unwrap();
        let scanner = OpenOptions::new().read(true).share_mode(0).open(&new);
        let scanner = std::cell::Cell::new(Some(scanner.unwrap()));
        assert!(fs::rename(&new, &old).is_err());

        while_in_use(|| fs::rename(&new, &old).inspect_err(|_| drop(scanner.take()))).unwrap();
        assert_eq!(fs::read(old).unwrap(), b"new");
    }
}
