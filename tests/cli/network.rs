//! Servers that fail, stall, lie or are gone.

use std::time::{Duration, Instant};

use crate::support::servers::{DeadHost, Proxy};
use crate::support::*;

fn provider_zip() -> String {
    format!("{}.zip", this_platform())
}

/// Every kind of request that a pinned root makes.
fn request_kinds() -> Vec<String> {
    let kinds = [
        "any/versions",
        "any/1.0.0/download",
        "any/1.0.0.zip",
        "alpha/versions",
        "alpha/1.0.0/download",
    ];
    kinds
        .into_iter()
        .chain(["SHA256SUMS.sig", "SHA256SUMS"])
        .map(str::to_owned)
        .chain([provider_zip()])
        .collect()
}

/// Spoils the first request of every kind, and checks that the run ends as an undisturbed one.
fn overcomes(fault: Fault) {
    let repo = Sandbox::pinned();
    let reference = repo.twin();
    let undisturbed = reference.ok("init");
    request_kinds()
        .iter()
        .for_each(|kind| repo.registry.fault(kind, fault, Some(1)));
    let run = repo
        .tfinit("init")
        .env("TF_REGISTRY_CLIENT_TIMEOUT", "1")
        .ok();
    for kind in request_kinds() {
        assert!(
            run.requests_for(&kind) > undisturbed.requests_for(&kind),
            "{kind}: {:?}",
            run.paths()
        );
    }
    repo.tree().assert_is(&reference.tree());
}

#[test]
fn every_kind_of_request_is_retried_after_a_server_error() {
    overcomes(Fault::Status(503));
}

#[test]
fn every_kind_of_request_is_retried_after_a_rate_limit() {
    overcomes(Fault::RetryAfter {
        status: 429,
        seconds: 0,
    });
}

#[test]
fn every_kind_of_request_is_retried_after_a_cut() {
    overcomes(Fault::Truncate);
}

#[test]
fn every_kind_of_request_is_retried_after_a_stall() {
    overcomes(Fault::Stall);
}

/// Only the least time is checked, which no load on the machine can upset.
#[test]
fn retry_after_is_waited_out() {
    let repo = Sandbox::pinned();
    repo.registry.fault(
        "alpha/versions",
        Fault::RetryAfter {
            status: 429,
            seconds: 2,
        },
        Some(1),
    );
    let start = Instant::now();
    assert_eq!(repo.ok("init").requests_for("alpha/versions"), 2);
    assert!(start.elapsed() >= Duration::from_secs(2));
}

#[test]
fn a_server_that_asks_for_an_hour_is_taken_to_be_down() {
    let repo = Sandbox::pinned();
    repo.registry.fault(
        "alpha/versions",
        Fault::RetryAfter {
            status: 503,
            seconds: 3600,
        },
        None,
    );
    assert_eq!(
        repo.run("init").fails("503").requests_for("alpha/versions"),
        1
    );
}

#[test]
fn retries_end_and_the_failure_is_not_remembered() {
    let repo = Sandbox::pinned();
    repo.registry.fault(
        "any/versions",
        Fault::RetryAfter {
            status: 502,
            seconds: 0,
        },
        None,
    );
    assert_eq!(
        repo.run("init")
            .fails("502")
            .says("any/versions")
            .requests_for("any/versions"),
        4
    );
    repo.registry.clear_faults();
    repo.ok("init");
}

#[test]
fn a_refusal_is_not_retried() {
    let repo = Sandbox::pinned();
    repo.registry
        .fault("any/1.0.0.zip", Fault::Status(403), None);
    assert_eq!(
        repo.run("init").fails("403").requests_for("any/1.0.0.zip"),
        1
    );
}

fn git_overcomes(pattern: &str, fault: Fault) {
    let repo = Sandbox::new();
    let commit = repo
        .registry
        .commit("m", &hcl::marked("one"), &["v1"])
        .unwrap();
    let reference = if pattern == "info/refs" {
        "v1"
    } else {
        &commit
    };
    repo.call_module(&repo.git_source("m", &format!("?ref={reference}")));
    repo.registry.fault(pattern, fault, Some(1));
    let run = repo
        .tfinit("init")
        .env("TF_REGISTRY_CLIENT_TIMEOUT", "1")
        .ok();
    assert!(run.requests_for(pattern) > 1);
    assert_eq!(repo.mark(".", "m"), "one");
}

#[test]
fn git_is_retried_after_a_server_error_or_a_cut() {
    for pattern in ["info/refs", "/git-upload-pack"] {
        git_overcomes(pattern, Fault::Status(503));
        git_overcomes(pattern, Fault::Truncate);
    }
}

#[test]
fn git_is_retried_after_a_rate_limit() {
    git_overcomes(
        "info/refs",
        Fault::RetryAfter {
            status: 429,
            seconds: 1,
        },
    );
}

#[test]
fn git_is_retried_after_a_stall() {
    git_overcomes("/git-upload-pack", Fault::Stall);
}

#[test]
fn a_download_that_always_stalls_ends_in_an_error() {
    let repo = Sandbox::pinned();
    repo.registry.fault("any/1.0.0.zip", Fault::Stall, None);
    repo.tfinit("init")
        .env("TF_REGISTRY_CLIENT_TIMEOUT", "1")
        .run()
        .fails("TF_REGISTRY_CLIENT_TIMEOUT");
    assert!(!repo.exists(".terraform/modules/net"));
}

#[test]
fn a_cut_download_resumes_where_it_stopped() {
    let repo = Sandbox::pinned();
    let options = ProviderOptions {
        payload_bytes: 500_000,
        ..Default::default()
    };
    let package = repo.publish_provider_with("alpha", "1.0.0", &options);
    repo.registry
        .fault(&package.filename, Fault::Truncate, Some(1));
    let run = repo.ok("init");
    let zips = run
        .requests
        .iter()
        .filter(|request| request.path.ends_with(&package.filename));
    let half = format!("bytes={}-", package.file.metadata().unwrap().len() / 2);
    assert_eq!(
        zips.map(|zip| (zip.status, zip.range.clone()))
            .collect::<Vec<_>>(),
        [(200, None), (206, Some(half))]
    );
    assert!(repo.read(LOCK_FILE).contains(&package.h1.unwrap()));
}

#[test]
fn a_corrupted_module_archive_is_neither_installed_nor_stored() {
    let filler: String = (0..200_u8).map(|index| files::sha256(&[index])).collect();
    for delivery in [Delivery::Zip, Delivery::TarGz] {
        let repo = Sandbox::new();
        let content = [("filler.txt", filler.as_str()), ("main.tf", "# whole\n")];
        repo.registry
            .publish_module("acme/net/any", "1.0.0", delivery, &content)
            .unwrap();
        repo.write("main.tf", hcl::registry_module("net", "1.0.0"));
        repo.registry.fault("files/modules", Fault::Corrupt, None);
        repo.run("init").fails("Damaged package");
        assert!(!repo.exists(".terraform/modules/net"));

        repo.registry.clear_faults();
        repo.ok("init");
        assert_eq!(repo.read(".terraform/modules/net/filler.txt"), filler);
    }
}

#[test]
fn a_tar_gz_without_its_trailer_is_refused() {
    let repo = Sandbox::new();
    let archive = tar_gz_of(&hcl::marked("one")).unwrap();
    repo.registry
        .serve("m.tar.gz", 200, &[], &archive[..archive.len() - 6]);
    repo.call_module(&repo.registry.url("m.tar.gz"));
    repo.run("init").fails("Damaged package");
}

#[test]
fn a_corrupted_provider_is_neither_installed_nor_locked() {
    let repo = Sandbox::pinned();
    repo.registry.fault(&provider_zip(), Fault::Corrupt, None);
    repo.run("init").fails("Checksum mismatch");
    assert!(!repo.exists(LOCK_FILE) && !repo.exists(&Sandbox::provider_program("alpha", "1.0.0")));
    repo.registry.clear_faults();
    assert_eq!(repo.ok("init").requests_for(&provider_zip()), 1);
}

#[test]
fn an_outage_does_not_stop_a_locked_and_cached_root() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    let expected = repo.tree();
    repo.remove(".terraform");
    repo.registry.fault("/", Fault::Status(503), None);
    repo.ok("init").asks_nothing();
    repo.tree().assert_is(&expected);
}

#[test]
fn offline_names_what_it_lacks_and_uses_what_it_has() {
    let repo = Sandbox::pinned();
    repo.run("init -offline")
        .fails("Not available offline")
        .says("acme/net")
        .asks_nothing();
    repo.ok("get");
    repo.tfinit("init")
        .env("TFINIT_OFFLINE", "1")
        .run()
        .fails("acme/alpha")
        .asks_nothing();
    repo.ok("init");
    repo.remove(".terraform");
    repo.ok("init -offline").asks_nothing();
    assert_eq!(repo.mark(".", "net"), "net 1.0.0");
}

#[test]
fn offline_has_a_commit_but_not_a_branch() {
    let repo = Sandbox::new();
    let commit = repo.registry.commit("m", &hcl::marked("one"), &[]).unwrap();
    repo.call_module(&repo.git_source("m", "?ref=main"));
    repo.ok("init");
    repo.remove(".terraform");
    repo.run("init -offline")
        .fails("Not available offline")
        .asks_nothing();
    repo.call_module(&repo.git_source("m", &format!("?ref={commit}")));
    repo.ok("init -offline").asks_nothing();
}

#[test]
fn refresh_notices_a_withdrawn_provider() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    let expected = repo.tree();
    assert!(
        repo.ok("init -refresh")
            .requests_for("v1/providers/acme/alpha")
            > 0
    );
    repo.tree().assert_is(&expected);

    repo.registry
        .fault("v1/providers", Fault::Status(404), None);
    repo.ok("init").asks_nothing();
    repo.run("init -refresh").fails("acme/alpha");
    repo.tree().assert_is(&expected);
}

#[test]
fn a_dead_host_fails_only_the_roots_that_need_it() {
    let (repo, dead) = (Sandbox::stocked(), DeadHost::new());
    repo.write("good/main.tf", hcl::pinned_root());
    repo.write(
        "http/main.tf",
        hcl::module("m", &format!("http://{}/m.zip", dead.address)),
    );
    repo.write(
        "git/main.tf",
        hcl::module("m", &format!("git::http://{}/m.git", dead.address)),
    );
    let run = repo
        .run("init -recursive")
        .fails("1 done, 0 unchanged, 2 failed");
    run.says(&dead.address.to_string())
        .says("Request failed")
        .says("git failed")
        .says("http/main.tf:");
    assert_eq!(repo.locked("good"), ["alpha 1.0.0"]);
}

#[test]
fn plain_http_goes_through_the_proxy_with_its_whole_url() {
    let repo = Sandbox::new();
    let proxy = Proxy::to(&repo.registry);
    repo.registry
        .publish_archive("m.zip", &hcl::marked("far"))
        .unwrap();
    let near = repo
        .registry
        .publish_archive("near.zip", &hcl::marked("near"))
        .unwrap();
    repo.write(
        "main.tf",
        hcl::module("far", "http://files.example.test/m.zip") + &hcl::module("near", &near),
    );
    repo.tfinit("init").env("HTTP_PROXY", &proxy.url).ok();
    assert_eq!(proxy.seen(), ["http://files.example.test/m.zip"]);
    assert_eq!(
        [repo.mark(".", "far"), repo.mark(".", "near")],
        ["far", "near"]
    );
}
