//! Benches of init's parts and of the whole. `cargo bench` measures; `cargo test --bench speed` runs each once.

mod init;
mod monorepo;
mod outline;
mod scheduler;
mod stamp;
mod unpack;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(3));
    targets = outline::bench, scheduler::bench, unpack::bench, stamp::bench, init::bench
}
criterion_main!(benches);
