//! The stamp check: a run that finds every root fresh, with the program's start and the search for roots.

use criterion::{Criterion, SamplingMode, Throughput};
use tfinit::internals::sample::MonorepoOptions;

use crate::monorepo::Sample;

const ROOTS: usize = 100;

pub fn bench(criterion: &mut Criterion) {
    let sample = Sample::publish(&MonorepoOptions {
        roots: ROOTS,
        provider_bytes: 100_000,
        module_files: 10,
        has_library: false,
    });
    let (checkout, cache) = (sample.checkout(), sample.empty_folder());
    sample.init(checkout.path(), cache.path());
    sample.registry.clear_requests();

    let mut group = criterion.benchmark_group("stamp");
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(ROOTS as u64));
    group.bench_function("all-fresh", |bencher| {
        bencher.iter(|| sample.init(checkout.path(), cache.path()))
    });
    assert!(sample.registry.requests().is_empty());
}
