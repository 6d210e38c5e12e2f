//! The fixed seed, and the strategies that every topic uses.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Every run tries the same cases. Looking for new ones is the fuzz targets' job.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn one_of(words: &'static [&'static str]) -> impl Strategy<Value = String> + Clone {
    select(words).prop_map(str::to_owned)
}

/// Up to `most` of `words` in a row.
pub fn run_of(
    words: &'static [&'static str],
    most: usize,
) -> impl Strategy<Value = String> + Clone {
    vec(select(words), 0..=most).prop_map(|words| words.concat())
}

/// `text` with up to two characters at one place replaced by one of `tokens`.
pub fn mutated(
    text: impl Strategy<Value = String>,
    tokens: &'static [&'static str],
) -> impl Strategy<Value = String> {
    (text, any::<Index>(), 0..3_usize, select(tokens)).prop_map(|(text, place, removed, token)| {
        let at = place.index(text.chars().count() + 1);
        text.chars()
            .take(at)
            .chain(token.chars())
            .chain(text.chars().skip(at + removed))
            .collect()
    })
}
