//! What only Linux can tell, or tell fast.

use std::fs;
use std::path::Path;

use rustix::fd::OwnedFd;
use rustix::fs::{AtFlags, Mode, OFlags};

use super::types::{FileStatus, Look, RealPath};

/// It differs after each start of the machine. It is empty if the system does not tell.
pub fn boot_id() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

/// Spares the kernel the walk to a folder, for each of the many paths in it.
pub struct OpenFolder(OwnedFd);

impl OpenFolder {
    pub fn open(path: &Path) -> Option<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        rustix::fs::open(path, flags, Mode::empty()).ok().map(Self)
    }

    /// Links are followed.
    #[allow(
        clippy::unnecessary_cast,
        reason = "the fields' types differ between architectures"
    )]
    pub fn look(&self, path: &[u8]) -> Look {
        match rustix::fs::statat(&self.0, path, AtFlags::empty()) {
            Ok(found) => Look::Found {
                status: FileStatus {
                    size: found.st_size as u64,
                    modified: (found.st_mtime as i64, found.st_mtime_nsec as i64),
                    changed: (found.st_ctime as i64, found.st_ctime_nsec as i64),
                    inode: found.st_ino as u64,
                },
                mode: found.st_mode,
            },
            Err(rustix::io::Errno::NOENT) => Look::Missing,
            Err(_) => Look::Unknown,
        }
    }
}

/// Whether a process that started this one, directly or not, is seen to have `path` open.
pub fn is_open_in_an_ancestor(path: &Path) -> bool {
    let Ok(path) = path.real_path() else {
        return false;
    };
    let has_it_open = |process: u32| {
        let Ok(descriptors) = fs::read_dir(format!("/proc/{process}/fd")) else {
            return false;
        };
        descriptors
            .flatten()
            .any(|descriptor| fs::read_link(descriptor.path()).is_ok_and(|open| open == path))
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent_of).any(has_it_open)
}

fn parent_of(process: &u32) -> Option<u32> {
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    parent.trim().parse().ok()
}
