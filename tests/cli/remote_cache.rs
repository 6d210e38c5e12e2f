//! Runners with caches of their own share work through `TFINIT_REMOTE_CACHE`, which can only ever cost time.

use crate::support::servers::DeadHost;
use crate::support::*;

const PASSED_OVER: &str = "The remote cache was passed over";

/// Runs `init` on a new machine with `repo`'s files, and checks that it ends as it would without a remote.
#[track_caller]
fn runner(repo: &Sandbox, variables: &[(&str, &str)]) -> Run {
    let (machine, reference) = (repo.twin(), repo.twin());
    reference.ok("init");
    let call = machine
        .tfinit("init")
        .env("TFINIT_REMOTE_CACHE", repo.registry.url("remote"));
    let run = variables
        .iter()
        .fold(call, |call, (name, value)| call.env(name, value))
        .ok();
    machine.tree().assert_is(&reference.tree());
    run
}

fn uploads(run: &Run) -> Vec<&str> {
    run.requests
        .iter()
        .filter(|request| request.method == "PUT")
        .map(|request| request.path.as_str())
        .collect()
}

#[test]
fn a_second_runner_downloads_nothing_from_the_origin() {
    let repo = Sandbox::pinned();
    let first = runner(&repo, &[]);
    assert_eq!(first.requests_for(".zip"), 2);
    for path in uploads(&first) {
        let name = path
            .strip_prefix("/remote/ac/")
            .or(path.strip_prefix("/remote/cas/"));
        assert!(name.is_some_and(|name| name.len() == 64), "{path}");
    }
    let second = runner(&repo, &[]).never_says(PASSED_OVER);
    assert_eq!(second.requests_for(".zip"), 0);
}

#[test]
fn with_a_lock_file_a_second_runner_only_reads_the_remote() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    repo.remove(".terraform");
    runner(&repo, &[]);
    let second = runner(&repo, &[]);
    assert_eq!(
        second.requests_for("/remote/"),
        second.requests.len(),
        "{:?}",
        second.paths()
    );
    assert_eq!(uploads(&second), [""; 0]);
}

#[test]
fn the_token_goes_to_the_remote_alone() {
    let repo = Sandbox::pinned();
    repo.registry.require_token("/remote/", "remote-token");
    runner(&repo, &[("TFINIT_REMOTE_CACHE_TOKEN", "wrong-token")])
        .says(PASSED_OVER)
        .never_says("wrong-token");
    for downloads in [2, 0] {
        let run = runner(&repo, &[("TFINIT_REMOTE_CACHE_TOKEN", "remote-token")])
            .never_says("remote-token");
        assert_eq!(run.requests_for(".zip"), downloads);
        assert!(
            run.requests.iter().all(|request| request.authorization.is_some() == request.path.contains("/remote/"))
        );
    }
}

#[test]
fn a_read_only_runner_reads_and_never_writes() {
    let (repo, read_only) = (Sandbox::pinned(), [("TFINIT_REMOTE_CACHE_READ_ONLY", "1")]);
    assert_eq!(uploads(&runner(&repo, &read_only)), [""; 0]);
    runner(&repo, &[]);
    assert_eq!(runner(&repo, &read_only).requests_for(".zip"), 0);
}

#[test]
fn a_remote_that_is_down_or_silent_is_passed_over() {
    let (repo, dead) = (Sandbox::pinned(), DeadHost::new());
    runner(
        &repo,
        &[("TFINIT_REMOTE_CACHE", &format!("http://{}", dead.address))],
    )
    .says(PASSED_OVER);
    for fault in [Fault::Status(500), Fault::Stall] {
        repo.registry.clear_faults();
        repo.registry.fault("/remote/", fault, None);
        runner(&repo, &[("TF_REGISTRY_CLIENT_TIMEOUT", "1")]).says(PASSED_OVER);
    }
}

#[test]
fn any_damaged_entry_is_a_miss_and_is_mended() {
    let repo = Sandbox::pinned();
    let first = runner(&repo, &[]);
    assert!(uploads(&first).len() >= 4);
    for path in uploads(&first) {
        repo.registry.fault(path, Fault::Corrupt, None);
        runner(&repo, &[]);
        repo.registry.clear_faults();
    }
    uploads(&first)
        .iter()
        .for_each(|path| repo.registry.serve(path, 200, &[], "rubbish"));
    assert_eq!(runner(&repo, &[]).requests_for(".zip"), 2);
    assert_eq!(runner(&repo, &[]).requests_for(".zip"), 0);
}

#[test]
fn the_remote_decides_nothing_about_a_provider() {
    let repo = Sandbox::new();
    repo.write("main.tf", hcl::provider("alpha", "1.0.0"));
    let other_build = ProviderOptions {
        payload_bytes: 100,
        ..Default::default()
    };
    let planted = repo.publish_provider_with("alpha", "1.0.0", &other_build);
    assert!(!uploads(&runner(&repo, &[])).is_empty());

    repo.publish_provider("alpha", "1.0.0");
    let read_only = [("TFINIT_REMOTE_CACHE_READ_ONLY", "1")];
    runner(&repo, &read_only);
    repo.ok("init");
    repo.remove(".terraform");
    runner(&repo, &read_only);
    assert!(!repo.read(LOCK_FILE).contains(&planted.sha256));
}

#[test]
fn a_remote_that_limits_requests_is_not_waited_for() {
    let repo = Sandbox::pinned();
    repo.registry.fault("/remote/", Fault::Status(429), None);
    runner(&repo, &[]).says(PASSED_OVER);
}
