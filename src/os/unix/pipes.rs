//! Reads a child's two output streams together, so that neither can fill up and block it.
//!
//! `poll` needs no thread, which matters under a limit on processes.

use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::process::Child;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::os::types::{Chunk, Stream};

/// It holds the streams that have not ended.
pub struct Pipes(Vec<(Stream, File)>);

impl Pipes {
    /// How long the last output of a child that has ended may take to arrive.
    pub const LAG: Duration = Duration::ZERO;

    pub fn of(child: &mut Child) -> io::Result<Self> {
        let mut open = Vec::new();
        if let Some(pipe) = child.stdout.take() {
            open.push((Stream::Stdout, File::from(OwnedFd::from(pipe))));
        }
        if let Some(pipe) = child.stderr.take() {
            open.push((Stream::Stderr, File::from(OwnedFd::from(pipe))));
        }
        Ok(Self(open))
    }

    /// `None` if nothing came within `wait`.
    pub fn read(&mut self, wait: Duration) -> io::Result<Option<Chunk>> {
        let mut polled: Vec<_> = (self.0.iter())
            .map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN))
            .collect();
        let wait = Timespec::try_from(wait).map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| poll(&mut polled, Some(&wait)))?;
        let Some(ready) = polled.iter().position(|pipe| !pipe.revents().is_empty()) else {
            return Ok(None);
        };
        let (stream, pipe) = &mut self.0[ready];
        let chunk = Chunk::read(*stream, pipe);
        if chunk.bytes.is_empty() {
            self.0.remove(ready);
        }
        Ok(Some(chunk))
    }
}
