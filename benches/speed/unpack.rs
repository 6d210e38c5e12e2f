//! Hashing and unpacking a provider's zip. Rates are of unpacked bytes, and SHA-256 alone is their ceiling.

use std::hint::black_box;

use criterion::{Criterion, SamplingMode, Throughput};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use tfinit::internals::sample::zip_of;
use tfinit::internals::workload::{self, Unpacker};

const BINARY_BYTES: usize = 32 << 20;

pub fn bench(criterion: &mut Criterion) {
    let binary = binary();
    let zip = zip_of(&[("terraform-provider-big", &binary)]).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let (path, unpacker) = (
        scratch.path().join("provider.zip"),
        Unpacker::new(scratch.path()),
    );
    std::fs::write(&path, &zip).unwrap();
    let h1 = unpacker.hash_only(&path);

    let mut group = criterion.benchmark_group("provider");
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Bytes(BINARY_BYTES as u64));
    group.bench_function("sha256", |bencher| {
        bencher.iter(|| workload::sha256(black_box(&binary)))
    });
    group.bench_function("hash-zip", |bencher| {
        bencher.iter(|| unpacker.hash_only(&path))
    });
    group.bench_function("unpack-file", |bencher| {
        bencher.iter(|| assert_eq!(unpacker.unpack_file(&path), h1))
    });
    group.bench_function("unpack-stream", |bencher| {
        bencher.iter(|| assert_eq!(unpacker.unpack_stream(&zip), h1))
    });
}

/// Words from a small vocabulary between bytes of noise, which deflate roughly as a Go binary does.
fn binary() -> Vec<u8> {
    let mut random = StdRng::seed_from_u64(1);
    let words: Vec<[u8; 16]> = (0..512).map(|_| random.r#gen()).collect();
    let mut bytes = Vec::new();
    while bytes.len() < BINARY_BYTES {
        bytes.extend(words[random.gen_range(0..words.len())]);
        bytes.push(random.r#gen());
    }
    bytes.truncate(BINARY_BYTES);
    bytes
}
