//! Reads a child's two output streams together, so that neither can fill up and block it.

use std::io::{self, Read};

pub(super) use self::platform::Pipes;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stream {
    Stdout,
    Stderr,
}

/// No bytes mark the end of the stream.
pub(super) struct Chunk {
    pub stream: Stream,
    pub bytes: Vec<u8>,
}

fn read_chunk(stream: Stream, pipe: &mut impl Read) -> Chunk {
    let mut buffer = [0; 16 << 10];
    let count = loop {
        match pipe.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => break outcome.unwrap_or(0),
        }
    };
    let bytes = buffer[..count].to_vec();
    Chunk { stream, bytes }
}

/// `poll` needs no thread, which matters under a limit on processes.
#[cfg(unix)]
mod platform {
    use std::fs::File;
    use std::io;
    use std::os::fd::OwnedFd;
    use std::process::Child;
    use std::time::Duration;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    use super::{Chunk, Stream, read_chunk};

    /// It holds the streams that have not ended.
    pub struct Pipes(Vec<(Stream, File)>);

    impl Pipes {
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
            let chunk = read_chunk(*stream, pipe);
            if chunk.bytes.is_empty() {
                self.0.remove(ready);
            }
            Ok(Some(chunk))
        }
    }
}

/// Anonymous pipes cannot be polled on Windows, so each gets a thread.
#[cfg(not(unix))]
mod platform {
    use std::io::{self, Read};
    use std::process::Child;
    use std::time::Duration;

    use crossbeam_channel::{Receiver, Sender};

    use super::{Chunk, Stream, read_chunk};

    pub struct Pipes(Receiver<Chunk>);

    impl Pipes {
        pub fn of(child: &mut Child) -> io::Result<Self> {
            let (sender, receiver) = crossbeam_channel::bounded(16);
            if let Some(pipe) = child.stdout.take() {
                forward(Stream::Stdout, pipe, sender.clone())?;
            }
            if let Some(pipe) = child.stderr.take() {
                forward(Stream::Stderr, pipe, sender)?;
            }
            Ok(Self(receiver))
        }

        /// `None` if nothing came within `wait`.
        pub fn read(&mut self, wait: Duration) -> io::Result<Option<Chunk>> {
            Ok(self.0.recv_timeout(wait).ok())
        }
    }

    fn forward(
        stream: Stream,
        mut pipe: impl Read + Send + 'static,
        chunks: Sender<Chunk>,
    ) -> io::Result<()> {
        let pump = move || {
            loop {
                let chunk = read_chunk(stream, &mut pipe);
                let is_last = chunk.bytes.is_empty();
                if chunks.send(chunk).is_err() || is_last {
                    return;
                }
            }
        };
        let builder = std::thread::Builder::new().stack_size(128 << 10);
        builder.spawn(pump).map(drop)
    }
}
