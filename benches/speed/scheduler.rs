//! The scheduler's own cost, on 100,000 tasks that do nothing.

use criterion::{Criterion, SamplingMode, Throughput};
use tfinit::internals::workload;

const TASKS: u64 = 100_000;

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scheduler");
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(TASKS));
    for (shape, fan_out) in [("chain", 1), ("tree", 10), ("flat", TASKS)] {
        group.bench_function(shape, |bencher| {
            bencher.iter(|| assert_eq!(workload::schedule(TASKS, fan_out), TASKS))
        });
    }
}
