//! A whole `tfinit init -recursive` on fresh checkouts, from an empty cache and from a full one.

use criterion::{BatchSize, Criterion, SamplingMode};
use tfinit::internals::sample::MonorepoOptions;

use crate::monorepo::Sample;

pub fn bench(criterion: &mut Criterion) {
    let packages = MonorepoOptions::default();
    let library = MonorepoOptions {
        roots: 3,
        has_library: true,
        ..MonorepoOptions::default()
    };
    for (shape, options) in [("init", packages), ("library", library)] {
        let sample = Sample::publish(&options);
        bench_mode(criterion, shape, &sample, &[]);
        bench_mode(
            criterion,
            &format!("{shape} -sparse"),
            &sample,
            &["-sparse"],
        );
    }
}

fn bench_mode(criterion: &mut Criterion, name: &str, sample: &Sample, flags: &[&str]) {
    let full_cache = sample.empty_folder();
    sample.init(sample.checkout().path(), full_cache.path());

    let mut group = criterion.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    group.bench_function("cold", |bencher| {
        bencher.iter_batched_ref(
            || (sample.checkout(), sample.empty_folder()),
            |(checkout, cache)| sample.init_with(flags, checkout.path(), cache.path()),
            BatchSize::PerIteration,
        );
    });
    group.bench_function("warm", |bencher| {
        bencher.iter_batched_ref(
            || sample.checkout(),
            |checkout| sample.init_with(flags, checkout.path(), full_cache.path()),
            BatchSize::PerIteration,
        );
    });
}
