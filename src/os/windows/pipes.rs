//! Reads a child's two output streams together, so that neither can fill up and block it.
//!
//! Anonymous pipes cannot be polled, so each gets a thread.

use std::io::{self, Read};
use std::process::Child;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};

use crate::os::types::{Chunk, Stream};

pub struct Pipes(Receiver<Chunk>);

impl Pipes {
    pub const LAG: Duration = Duration::from_millis(100);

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
            let chunk = Chunk::read(stream, &mut pipe);
            let is_last = chunk.bytes.is_empty();
            if chunks.send(chunk).is_err() || is_last {
                return;
            }
        }
    };
    let builder = std::thread::Builder::new().stack_size(128 << 10);
    builder.spawn(pump).map(drop)
}
