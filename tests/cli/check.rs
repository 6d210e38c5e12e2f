//! `check` fails on each kind of finding, asks no backend, and changes no root.

use crate::support::hcl::*;
use crate::support::*;

/// Each finding as `ROOT KIND`. The exit status must agree, and no root may have changed.
#[track_caller]
fn findings(repo: &Sandbox, flags: &str) -> Vec<String> {
    let before = repo.tree();
    let run = repo.run(&format!("check -json {flags}"));
    repo.tree().assert_is(&before);
    assert_eq!(run.requests_for("states"), 0);
    let report = run.json();
    let text = |finding: &serde_json::Value| {
        let [root, kind] = ["root", "kind"].map(|name| finding[name].as_str().unwrap());
        format!("{root} {kind}")
    };
    let found = Vec::from_iter(report["findings"].as_array().unwrap().iter().map(text));
    assert_eq!(
        run.code,
        Some(i32::from(!found.is_empty())),
        "{}",
        run.stderr
    );
    found
}

const NONE: [&str; 0] = [];

fn backend(kind: &str, settings: &str) -> String {
    format!("terraform {{\n  backend \"{kind}\" {{\n{settings}\n  }}\n}}\n")
}

fn http_backend(repo: &Sandbox, state: &str) -> String {
    let address = repo.registry.url(&format!("states/{state}"));
    backend("http", &format!("address = \"{address}\""))
}

#[test]
fn a_lock_file_that_is_missing_or_behind_is_a_finding() {
    let repo = Sandbox::pinned();
    repo.publish_provider("beta", "1.0.0");
    assert_eq!(findings(&repo, ""), [". lock_file"]);
    repo.ok("init");
    assert_eq!(findings(&repo, ""), NONE);
    repo.remove(".terraform");
    repo.ok("check").says("no findings").asks_nothing();

    repo.write("main.tf", provider("beta", "1.0.0"));
    repo.run("check")
        .fails(&format!("would add {HOST}/acme/beta"))
        .says(&format!("would drop {HOST}/acme/alpha"))
        .says(".terraform.lock.hcl:5");
    repo.write("main.tf", provider("alpha", "2.0.0"));
    assert_eq!(findings(&repo, ""), [". init_fails"]);
}

#[test]
fn an_entry_that_only_a_remote_state_could_release_is_a_warning() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    repo.write("main.tf", http_backend(&repo, "a"));
    repo.install_engine("terraform", "Terraform v1.9.0", "exit 1");
    assert_eq!(findings(&repo, ""), NONE);
    repo.ok("check").says("This command asks no backend");
    assert!(
        repo.engine_calls()
            .iter()
            .all(|call| call.starts_with("version"))
    );
}

#[test]
fn each_platform_needs_its_own_hash() {
    let repo = Sandbox::new();
    let options = ProviderOptions {
        platforms: vec![
            this_platform(),
            "freebsd_arm".to_owned(),
            "freebsd_386".to_owned(),
        ],
        ..ProviderOptions::default()
    };
    repo.publish_provider_with("alpha", "1.0.0", &options);
    repo.write("main.tf", provider("alpha", "1.0.0"));
    repo.ok("init");
    repo.ok("providers lock -platform=freebsd_386");
    assert_eq!(findings(&repo, "-platform=freebsd_386"), NONE);

    repo.write("tfinit.toml", "platforms = [\"freebsd_arm\"]\n");
    repo.ok("cache clean");
    assert_eq!(findings(&repo, ""), [". platform"]);
    repo.run("check -offline")
        .fails("no h1: hash for freebsd_arm");
    repo.ok("providers lock -platform=freebsd_arm");
    assert_eq!(findings(&repo, ""), NONE);
    assert_eq!(findings(&repo, "-platform=openbsd_amd64"), [". unchecked"]);
}

#[test]
fn a_shared_state_is_found_whatever_else_is_wrong_with_its_roots() {
    let repo = Sandbox::new();
    for root in ["east", "north", "west"] {
        repo.write(&format!("{root}/main.tf"), http_backend(&repo, root));
    }
    repo.ok("init -recursive");
    assert_eq!(findings(&repo, ""), NONE);

    // The saved backend now differs, and a module is missing.
    repo.write("west/main.tf", http_backend(&repo, "east"));
    repo.write("east/more.tf", module("gone", "./gone"));
    assert_eq!(
        findings(&repo, ""),
        [
            "east init_fails",
            "east shared_state",
            "west init_fails",
            "west shared_state"
        ]
    );
    repo.run("check").fails("east and west").never_says("north");

    repo.remove("west/.terraform");
    repo.remove("east/more.tf");
    repo.write("tfinit.toml", "[check]\nallow-shared-state = [\"*st\"]\n");
    assert_eq!(findings(&repo, ""), NONE);
}

#[test]
fn a_chosen_root_is_compared_with_those_that_have_not_changed() {
    let repo = Sandbox::new();
    for (root, state) in [("east", "a"), ("old/one", "b"), ("old/two", "b")] {
        repo.write(&format!("{root}/main.tf"), http_backend(&repo, state));
    }
    for command in ["init -q", "add .", "commit -qm first"] {
        repo.git(command);
    }
    repo.write("west/main.tf", http_backend(&repo, "a"));
    assert_eq!(
        findings(&repo, "-changed-since=HEAD"),
        ["west shared_state"]
    );
    assert_eq!(findings(&repo, "-shard=1/4"), ["east shared_state"]);
}

#[test]
fn partial_settings_share_nothing_until_they_are_completed() {
    let repo = Sandbox::new();
    for root in ["a", "b"] {
        repo.write(&format!("http/{root}/main.tf"), backend("http", ""));
        repo.write(
            &format!("s3/{root}/main.tf"),
            backend("s3", "bucket = \"b\""),
        );
    }
    assert_eq!(findings(&repo, ""), NONE);
    repo.ok("check").says("settings are partial");
    assert_eq!(
        findings(&repo, "s3 -backend-config=key=k"),
        ["s3/a shared_state", "s3/b shared_state"]
    );
    assert_eq!(
        findings(&repo, "s3 -backend-config=region=eu-west-2"),
        ["s3/a init_fails", "s3/b init_fails"]
    );
    repo.write(
        "tfinit.toml",
        "[[roots]]\nmatch = \"s3\"\nbackend-config = [\"key={root}\"]\n",
    );
    assert_eq!(findings(&repo, ""), NONE);
}

#[test]
fn the_module_lock_must_be_current_and_its_tags_in_place() {
    let repo = Sandbox::stocked();
    let commit = |mark| repo.registry.commit("db", &marked(mark), &["v1"]).unwrap();
    let locked = commit("first");
    let calls = module("tag", &repo.git_source("db", "?ref=v1"))
        + &module("branch", &repo.git_source("db", "?ref=main"));
    repo.write("main.tf", &calls);
    assert_eq!(findings(&repo, ""), NONE);
    repo.write("tfinit.toml", "lock-modules = true\n");
    repo.run("check").fails("would create .tfinit.lock.hcl");
    repo.ok("modules lock");
    assert_eq!(findings(&repo, ""), NONE);

    repo.append("main.tf", &registry_module("net", "1.0.0"));
    assert_eq!(findings(&repo, ""), [". lock_file"]);
    repo.write("main.tf", &calls);

    let now = commit("second");
    assert_eq!(findings(&repo, ""), [". moved_tag"]);
    repo.run("check").fails(&locked).says(&now);
    repo.ok("check -offline").asks_nothing();
}
