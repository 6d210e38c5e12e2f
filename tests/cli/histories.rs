//! Whatever came before, a run ends as one does that has the same files, no stamp and an empty cache.
//!
//! The engines keep installed modules and lock entries on purpose, so those count among the files.
//! `TFINIT_TEST_SEEDS=100..200` tries other histories.

mod steps;
mod world;

use std::cell::Cell;
use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

use self::steps::Step;
use self::world::World;
use crate::support::Run;

const DEFAULT_SEEDS: Range<u64> = 0..6;
const PLAIN_INIT: &str = "init -recursive";
/// Gets a history going again after a lock entry or a saved backend has come to be in the way.
const RECOVERY: &str = "init -recursive -upgrade -reconfigure";

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("TFINIT_TEST_SEEDS") else {
        return DEFAULT_SEEDS;
    };
    let (start, end) = text.split_once("..").expect("a range such as 100..200");
    start.parse().unwrap()..end.parse().unwrap()
}

#[derive(Default)]
struct Tally {
    runs: Cell<usize>,
    successes: Cell<usize>,
}

fn errors(run: &Run) -> Vec<&str> {
    let is_error = |line: &&str| line.starts_with("error");
    let mut errors: Vec<_> = run.stderr.lines().filter(is_error).collect();
    errors.sort_unstable();
    errors
}

/// Runs `command` with and without memory, and returns whether both succeeded.
fn compare(world: &World, command: &str, tally: &Tally) -> Result<bool, TestCaseError> {
    let (run, expected) = world.run_beside_reference(command);
    let context = format!(
        "`{command}` said:\n{}\nWithout memory it said:\n{}",
        run.stderr, expected.stderr
    );
    // Constraints may exclude each other and files may be damaged, so a run may fail. It may not crash.
    let has_crashed = !matches!(run.code, Some(0 | 1)) || context.contains("Internal error");
    prop_assert!(!has_crashed, "{context}");
    prop_assert!(run.code == expected.code, "{context}");
    prop_assert!(errors(&run) == errors(&expected), "{context}");
    let differences = world.differences_from_reference();
    prop_assert!(differences.is_empty(), "{differences}\n{context}");

    let is_success = run.code == Some(0);
    tally.runs.update(|runs| runs + 1);
    tally
        .successes
        .update(|successes| successes + usize::from(is_success));
    Ok(is_success)
}

fn replay(history: &[Step], tally: &Tally) -> Result<(), TestCaseError> {
    let mut world = World::new();
    for step in history {
        println!("{step:?}");
        match step {
            Step::Change(change) => world.change(change),
            Step::Run(command) => {
                if !compare(&world, command, tally)? {
                    compare(&world, RECOVERY, tally)?;
                }
            }
        }
    }
    if compare(&world, PLAIN_INIT, tally)? {
        let again = world.run(&format!("{PLAIN_INIT} -dry-run -detailed-exitcode"));
        prop_assert!(
            again.code == Some(0),
            "A successful init has left steps:\n{}{}",
            again.stdout,
            again.stderr
        );
    }
    Ok(())
}

/// A history that fails is cut down to the steps that matter, and described.
fn try_seed(seed: u64, tally: &Tally) -> Result<(), String> {
    let config = Config {
        cases: 1,
        max_shrink_iters: 60,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(seed),
        ..Config::default()
    };
    match TestRunner::new(config).run(&steps::history(), |history| replay(&history, tally)) {
        Ok(()) => Ok(()),
        Err(TestError::Fail(reason, history)) => {
            let steps: Vec<_> = history.iter().map(|step| format!("  {step:?}")).collect();
            Err(format!(
                "TFINIT_TEST_SEEDS={seed}..{} fails after:\n{}\n{reason}",
                seed + 1,
                steps.join("\n")
            ))
        }
        Err(abort) => Err(abort.to_string()),
    }
}

#[test]
fn any_history_ends_as_a_run_without_cache_and_stamps_does() {
    let tally = Tally::default();
    let failures: Vec<_> = seeds()
        .filter_map(|seed| try_seed(seed, &tally).err())
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    // Runs that fail write no stamps, so histories in which most do would prove little.
    let (runs, successes) = (tally.runs.get(), tally.successes.get());
    println!("{successes} of {runs} runs succeeded");
    assert!(seeds() != DEFAULT_SEEDS || successes * 2 > runs);
}

#[test]
fn no_setting_is_forgotten() {
    if let Err(failure) = replay(&steps::tour_of_settings(), &Tally::default()) {
        panic!("{failure}");
    }
}
