//! Writes zips byte by byte, as no one library writes all the layouts that are met in the wild.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;

/// Where an entry's checksum and sizes are written, besides the directory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sizes {
    InHeader,
    Descriptor,
    UnsignedDescriptor,
    Zip64Descriptor,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub content: Vec<u8>,
    pub is_deflated: bool,
    pub sizes: Sizes,
    pub mode: u32,
}

pub fn zip_of(entries: &[Entry]) -> Vec<u8> {
    let (mut zip, mut directory) = (Vec::new(), Vec::new());
    for entry in entries {
        let (offset, data, name) = (zip.len() as u32, entry.data(), entry.name.as_bytes());
        let (crc, stored, size) = (
            crc32fast::hash(&entry.content),
            data.len() as u32,
            entry.content.len() as u32,
        );
        let (facts, follow) = (words(&[crc, stored, size]), entry.sizes != Sizes::InHeader);
        // Version, flags, method, time and date.
        let start = halves(&[
            45,
            u16::from(follow) << 3,
            u16::from(entry.is_deflated) * 8,
            0,
            33,
        ]);
        let lengths = halves(&[name.len() as u16, 0]);
        let descriptor = match entry.sizes {
            Sizes::InHeader => Vec::new(),
            Sizes::Descriptor => [&b"PK\x07\x08"[..], &facts].concat(),
            Sizes::UnsignedDescriptor => facts.clone(),
            Sizes::Zip64Descriptor => {
                [&b"PK\x07\x08"[..], &words(&[crc, stored, 0, size, 0])].concat()
            }
        };
        let early_facts = if follow { &[0; 12] } else { &facts[..] };
        zip.extend(
            [
                &b"PK\x03\x04"[..],
                &start,
                early_facts,
                &lengths,
                name,
                &data,
                &descriptor,
            ]
            .concat(),
        );
        let (made_on_unix, place) = ([45, 3], words(&[entry.mode << 16, offset]));
        directory.extend(
            [
                &b"PK\x01\x02"[..],
                &made_on_unix,
                &start,
                &facts,
                &lengths,
                &[0; 6],
                &place,
                name,
            ]
            .concat(),
        );
    }
    let (counts, place) = (
        halves(&[entries.len() as u16; 2]),
        words(&[directory.len() as u32, zip.len() as u32]),
    );
    [
        &zip[..],
        &directory,
        b"PK\x05\x06\0\0\0\0",
        &counts,
        &place,
        &[0; 2],
    ]
    .concat()
}

impl Entry {
    fn data(&self) -> Vec<u8> {
        if !self.is_deflated {
            return self.content.clone();
        }
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&self.content).unwrap();
        encoder.finish().unwrap()
    }
}

fn halves(values: &[u16]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn words(values: &[u32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}
