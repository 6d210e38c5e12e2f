//! Processes that share a cache or a root, and one that is killed.

use std::fs;
use std::time::Duration;

use tfinit::internals::sample::{Fault, this_platform};

use crate::hcl;
use crate::machine::{Machine, TFINIT};

fn with_roots(names: &[&str]) -> Machine {
    let machine = Machine::new();
    for name in names {
        machine.write(&format!("repo/{name}/main.tf"), hcl::pinned_root());
    }
    machine
}

fn provider_zip() -> String {
    format!("alpha_1.0.0_{}.zip", this_platform())
}

#[test]
fn processes_on_one_cache_and_one_root_download_once_and_end_as_a_lone_run_does() {
    let machine = with_roots(&["a", "b", "lone"]);
    // Slow replies make the runs overlap.
    machine.registry.set_round_trip(Duration::from_millis(100));
    let running = ["a", "b", "a", "b"].map(|root| machine.start(&["init", root]));
    let _ = running.map(|run| run.wait().ok());
    let requests = machine.registry.requests();
    let zips = requests
        .iter()
        .filter(|request| request.path.ends_with(".zip"));
    assert_eq!(zips.count(), 2);
    machine.ok(&["cache", "verify"]);

    fs::remove_dir_all(machine.cache()).unwrap();
    machine.ok(&["init", "lone"]);
    assert_eq!(machine.files("repo/a"), machine.files("repo/lone"));
    assert_eq!(machine.files("repo/b"), machine.files("repo/lone"));
}

#[test]
fn a_run_waits_for_a_download_and_takes_it_over_when_the_other_is_killed() {
    let machine = with_roots(&["a", "b"]);
    machine
        .registry
        .fault(&provider_zip(), Fault::Stall, Some(1));
    let mut patient = machine.command(TFINIT, &["init", "a"]);
    patient.env("TF_REGISTRY_CLIENT_TIMEOUT", "600");
    let mut first = machine.spawn(patient);
    first.wait_for_request(&provider_zip());
    let mut second = machine.start(&["init", "b"]);
    second.wait_for_message("Waiting");

    first.kill();
    second.wait().ok();
    assert_eq!(machine.ok(&["init", "a"]).requests_for(".zip"), 0);
    assert_eq!(machine.files("repo/a"), machine.files("repo/b"));
    assert!(
        machine
            .files("repo/a")
            .contains_key(&Machine::provider_program("1.0.0"))
    );
    machine.ok(&["cache", "verify"]);
    let leftovers = machine.cache().join("tfinit-v1/tmp").read_dir().unwrap();
    assert_eq!(leftovers.count(), 0);
}

/// Every fourth step keeps this short where processes start slowly. `tests/cli` tries each.
#[test]
fn the_next_run_mends_a_kill_between_two_changes_to_the_disk() {
    let machine = with_roots(&["whole"]);
    machine.ok(&["init", "whole"]);
    for step in (1..).step_by(4) {
        fs::remove_dir_all(machine.cache()).unwrap();
        let root = format!("r{step}");
        machine.write(&format!("repo/{root}/main.tf"), hcl::pinned_root());
        let mut command = machine.command(TFINIT, &["init", &root]);
        command.env("TFINIT_TEST_FAULT", format!("kill:{step}"));
        let run = machine.spawn(command).wait();
        if run.code == Some(0) {
            assert!(step > 20, "only {step} steps were seen");
            return;
        }
        assert_eq!(run.code, Some(137), "{}", run.stderr);
        machine.ok(&["init", &root]);
        let mended = machine.files(&format!("repo/{root}"));
        assert_eq!(mended, machine.files("repo/whole"), "step {step}");
    }
}

#[test]
fn pruning_empties_the_cache_and_leaves_roots_whole() {
    let machine = with_roots(&["a", "b"]);
    machine.ok(&["init", "a"]);
    machine.ok(&["cache", "prune", "-max-size=0"]);
    machine.ok(&["init", "a"]).does_nothing();
    assert_eq!(machine.ok(&["init", "b"]).requests_for(".zip"), 2);
    assert_eq!(machine.files("repo/a"), machine.files("repo/b"));
}
