//! Many processes on one cache or one root, and many roots in one process.

use std::fs::File;
use std::time::Duration;

use crate::support::*;

fn with_roots(count: usize) -> Sandbox {
    let repo = Sandbox::stocked();
    (0..count).for_each(|index| repo.write(&format!("r{index}/main.tf"), hcl::pinned_root()));
    repo
}

/// Runs the commands at once, and checks that they end as one lone recursive run does.
fn race(repo: &Sandbox, commands: &[String]) -> Vec<Request> {
    let reference = repo.twin();
    reference.ok("init -recursive");
    repo.registry.clear_requests();
    // Slow replies make the runs overlap.
    repo.registry.set_round_trip(Duration::from_millis(20));
    let running: Vec<_> = commands
        .iter()
        .map(|command| repo.tfinit(command).spawn())
        .collect();
    running.into_iter().for_each(|run| drop(run.wait().ok()));
    repo.tree().assert_is(&reference.tree());
    repo.ok("cache verify");
    repo.registry.requests()
}

fn downloads(requests: &[Request]) -> usize {
    requests
        .iter()
        .filter(|request| request.path.ends_with(".zip"))
        .count()
}

#[test]
fn processes_on_one_cache_download_each_package_once() {
    let commands: Vec<_> = (0..12).map(|index| format!("init r{index}")).collect();
    assert_eq!(downloads(&race(&with_roots(12), &commands)), 2);
}

#[test]
fn processes_on_one_root_end_as_a_lone_run_does() {
    assert_eq!(
        downloads(&race(&with_roots(1), &vec!["init r0".to_owned(); 8])),
        2
    );
}

#[test]
fn overlapping_recursive_runs_end_as_a_lone_run_does() {
    let commands = ["", "", "-shard=1/2", "-shard=2/3", "-upgrade"]
        .map(|flag| format!("init -recursive {flag}"));
    assert_eq!(downloads(&race(&with_roots(10), &commands)), 2);
}

#[test]
fn processes_on_one_cache_fetch_a_commit_once() {
    let repo = Sandbox::new();
    let commit = repo.registry.commit("m", &hcl::marked("one"), &[]).unwrap();
    let call = hcl::module("m", &repo.git_source("m", &format!("?ref={commit}")));
    (0..4).for_each(|index| repo.write(&format!("r{index}/main.tf"), &call));
    let requests = race(&repo, &[0, 1, 2, 3].map(|index| format!("init r{index}")));
    assert_eq!(
        requests
            .iter()
            .filter(|request| request.path.contains("info/refs"))
            .count(),
        1
    );
}

/// A run in `r0` that is stuck in the download of the provider.
fn stalled_run(repo: &Sandbox) -> Running {
    let zip = format!("{}.zip", this_platform());
    repo.registry.fault(&zip, Fault::Stall, Some(1));
    let mut holder = repo
        .tfinit("init r0")
        .env("TF_REGISTRY_CLIENT_TIMEOUT", "600")
        .spawn();
    holder.wait_for_request(&zip);
    holder
}

#[test]
fn a_waiting_run_says_for_what_and_takes_over_when_the_holder_is_killed() {
    let repo = with_roots(2);
    let holder = stalled_run(&repo);
    let mut waiter = repo.tfinit("init r1").spawn();
    waiter.wait_for_message("Waiting for another run to download");
    holder.kill();
    waiter.wait().ok();
    assert_eq!(repo.locked("r1"), ["alpha 1.0.0"]);
    repo.ok("cache verify");
}

#[test]
fn a_run_waits_for_a_root_that_another_holds() {
    let repo = with_roots(1);
    let held = File::open(repo.path("r0")).unwrap();
    held.lock().unwrap();
    let mut waiter = repo.tfinit("init r0").spawn();
    waiter.wait_for_message("Waiting for another run in r0");
    assert!(!repo.exists(&format!("r0/{LOCK_FILE}")));
    held.unlock().unwrap();
    waiter.wait().ok();
    assert_eq!(repo.locked("r0"), ["alpha 1.0.0"]);
}

#[test]
fn cleaning_waits_for_a_running_init() {
    let repo = with_roots(1);
    let holder = stalled_run(&repo);
    let mut cleaner = repo.tfinit("cache clean").spawn();
    cleaner.wait_for_message("Waiting for other runs to finish with the cache");
    holder.kill();
    cleaner.wait().ok();
    assert_eq!(repo.in_cache("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn pruning_and_cleaning_beside_running_inits_break_nothing() {
    let upkeep = ["cache clean", "cache prune -max-size=1KB", "cache verify"];
    let commands: Vec<_> = (0..9)
        .flat_map(|index| [format!("init r{index}"), upkeep[index % 3].to_owned()])
        .collect();
    assert!(downloads(&race(&with_roots(9), &commands)) >= 2);
}

#[test]
fn a_provider_may_run_while_it_is_installed_elsewhere() {
    let repo = with_roots(2);
    let zip = zip_of(&[(
        "terraform-provider-alpha_v1.0.0",
        "#!/bin/sh\nread -r line\nexit 7\n",
    )])
    .unwrap();
    repo.publish_provider_with(
        "alpha",
        "1.0.0",
        &ProviderOptions {
            zip: Some(zip),
            ..Default::default()
        },
    );
    repo.ok("init r0");
    let program = repo
        .path("r0")
        .join(Sandbox::provider_program("alpha", "1.0.0"));
    let mut provider = repo
        .command(&program)
        .stdin(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    repo.ok("init -recursive -refresh");
    assert_eq!(provider.wait().unwrap().code(), Some(7));
}

#[test]
fn hundreds_of_roots_need_few_descriptors() {
    let repo = with_roots(400);
    let run = repo
        .limited("-n 256", "init -recursive")
        .ok()
        .says("400 done, 0 unchanged, 0 failed");
    assert_eq!(downloads(&run.requests), 2);
    repo.limited("-n 256", "init -recursive")
        .ok()
        .does_nothing();
}

#[test]
fn one_host_sees_a_bounded_number_of_requests_at_once() {
    let repo = Sandbox::new();
    for index in 0..48 {
        repo.publish_module(&format!("m{index}"), "1.0.0");
        repo.write(
            &format!("m{index}.tf"),
            hcl::registry_module(&format!("m{index}"), "1.0.0"),
        );
    }
    repo.registry.set_round_trip(Duration::from_millis(40));
    repo.ok("init");
    let peak = repo.registry.peak_concurrency();
    assert!((2..=16).contains(&peak), "{peak} requests at once");
}
