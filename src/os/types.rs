//! What the functions of every system take and give.

use std::io::{self, Read};
use std::path::PathBuf;

pub trait RealPath {
    /// Absolute, with links resolved. Unlike `canonicalize` it gives no `\\?\` on Windows, which git and the engines
    /// do not take, and which no path that the user wrote starts with.
    fn real_path(&self) -> io::Result<PathBuf>;
}

/// Times are seconds and nanoseconds since the epoch.
pub struct FileStatus {
    pub size: u64,
    pub modified: (i64, i64),
    /// Unlike `modified`, no program sets it back. It is negative where the filesystem does not keep it.
    pub changed: (i64, i64),
    pub inode: u64,
}

/// What one call shows of a path.
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "only Linux has such a call")
)]
pub enum Look {
    Missing,
    /// The mode has the bits of the file's type, too.
    Found {
        status: FileStatus,
        mode: u32,
    },
    Unknown,
}

pub struct Identity {
    /// The device and the number on it, which all hard links to a file share.
    pub file: (u64, u64),
    pub hard_links: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StopSignal {
    /// Ctrl-C.
    Interrupt,
    /// How CI systems cancel a job.
    Terminate,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Some of a child's output. No bytes mark the end of the stream.
pub struct Chunk {
    pub stream: Stream,
    pub bytes: Vec<u8>,
}

impl Chunk {
    pub(super) fn read(stream: Stream, pipe: &mut impl Read) -> Self {
        let mut buffer = [0; 16 << 10];
        let count = loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                outcome => break outcome.unwrap_or(0),
            }
        };
        let bytes = buffer[..count].to_vec();
        Self { stream, bytes }
    }
}
