//! A whole `tfinit init -recursive` on fresh checkouts, from an empty cache and from a full one.

use criterion::{BatchSize, Criterion, SamplingMode};
use tfinit::internals::sample::MonorepoOptions;

use crate::monorepo::Sample;

pub fn bench(criterion: &mut Criterion) {
    let sample = Sample::publish(&MonorepoOptions::default());
    let full_cache = sample.empty_folder();
    sample.init(sample.checkout().path(), full_cache.path());

    let mut group = criterion.benchmark_group("init");
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function("cold", |bencher| {
        bencher.iter_batched_ref(
            || (sample.checkout(), sample.empty_folder()),
            |(checkout, cache)| sample.init(checkout.path(), cache.path()),
            BatchSize::PerIteration,
        );
    });
    group.bench_function("warm", |bencher| {
        bencher.iter_batched_ref(
            || sample.checkout(),
            |checkout| sample.init(checkout.path(), full_cache.path()),
            BatchSize::PerIteration,
        );
    });
}
