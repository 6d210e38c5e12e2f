//! Deterministic filler that deflates about four to one, as a Go binary does.
//!
//! Zeroes or pure noise would both make unpacking look several times cheaper than it is.

use std::io::{self, Read};

const WORDS: usize = 512;

/// A xorshift generator. Unlike those in `rand`, its output is the same in every release.
pub struct Noise(u64);

impl Noise {
    pub fn seeded(name: &str) -> Noise {
        Noise(u64::from(crc32fast::hash(name.as_bytes())) << 16 | 0x9e37)
    }

    pub fn draw(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }
}

/// An endless stream of words from a small vocabulary, each followed by one byte of noise.
pub struct Payload {
    noise: Noise,
    vocabulary: Vec<Vec<u8>>,
    pending: Vec<u8>,
}

impl Payload {
    pub fn seeded(name: &str) -> Payload {
        let mut noise = Noise::seeded(name);
        let vocabulary = (0..WORDS)
            .map(|index| (0..4 + index % 24).map(|_| noise.draw() as u8).collect())
            .collect();
        Payload {
            noise,
            vocabulary,
            pending: Vec::new(),
        }
    }
}

impl Read for Payload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.pending.len() < buffer.len() {
            let draw = self.noise.draw();
            self.pending
                .extend_from_slice(&self.vocabulary[(draw >> 8) as usize % WORDS]);
            self.pending.push(draw as u8);
        }
        buffer.copy_from_slice(&self.pending[..buffer.len()]);
        self.pending.drain(..buffer.len());
        Ok(buffer.len())
    }
}
