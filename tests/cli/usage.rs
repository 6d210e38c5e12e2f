//! `outdated` and `why` read from the plans what roots depend on.

use serde_json::{Value, json};

use crate::support::hcl::*;
use crate::support::*;

/// Each row of the one dependency in the report, as `IN_USE ALLOWED NEWEST STATUS ROOTS HOLDERS`.
fn rows(run: &Run) -> Vec<String> {
    let report = run.json();
    let [dependency] = &report["dependencies"].as_array().unwrap()[..] else {
        panic!("{report:#}");
    };
    let row = |row: &Value| {
        let words = ["in_use", "allowed", "newest", "status"].map(|name| &row[name]);
        let words = words.into_iter().chain(row["roots"].as_array().unwrap());
        let words = words.map(|word| word.as_str().unwrap_or("-").to_owned());
        let holders = row["held_by"].as_array().unwrap().iter().map(place);
        words.chain(holders).collect::<Vec<_>>().join(" ")
    };
    let rows = dependency["versions"].as_array().unwrap();
    rows.iter().map(row).collect()
}

fn place(located: &Value) -> String {
    format!("{}:{}", located["file"].as_str().unwrap(), located["line"])
}

/// Each chain as its root and places.
fn chains(run: &Run) -> Vec<String> {
    let chain = |found: &Value| {
        let places = found["chain"].as_array().unwrap().iter().map(place);
        let places = places.collect::<Vec<_>>().join(" > ");
        format!("{}: {places}", found["root"].as_str().unwrap())
    };
    let report = run.json();
    report["uses"]
        .as_array()
        .unwrap()
        .iter()
        .map(chain)
        .collect()
}

#[test]
fn outdated_tells_a_constraint_from_a_lock_entry_and_asks_each_list_once() {
    let repo = Sandbox::stocked();
    for (root, constraint) in [("east", "~> 1.0"), ("north", "~> 1.0"), ("west", ">= 1.0")] {
        let text = registry_module("net", constraint) + &provider("alpha", constraint);
        repo.write(&format!("{root}/main.tf"), text);
    }
    repo.ok("init -recursive");
    for version in ["1.4.0", "2.0.0", "3.0.0-rc1"] {
        repo.release(version);
    }
    let before = repo.tree();

    assert_eq!(
        rows(&repo.ok("outdated -json alpha")),
        [
            "1.0.0 1.4.0 2.0.0 outdated east north east/main.tf:7 north/main.tf:7",
            "1.0.0 2.0.0 2.0.0 outdated west west/.terraform.lock.hcl:5",
        ]
    );
    assert_eq!(
        rows(&repo.ok(&format!("outdated -json {HOST}/acme/net/any east"))),
        ["1.0.0 1.4.0 2.0.0 outdated east east/main.tf:3"]
    );
    let run = repo.ok("outdated");
    assert_eq!(run.requests_for("/versions"), 2);
    assert_eq!(run.requests.len(), 2);
    let has_line = |line: &str| run.lines().contains(&line);
    assert!(has_line("  1.0.0   1.4.0    2.0.0   east, north"));
    assert!(run.stdout.contains("held by east/main.tf:7 (~> 1.0)"));
    repo.tree().assert_is(&before);
}

#[test]
fn tags_are_versions_whether_a_call_names_them_or_their_commit() {
    let repo = Sandbox::new();
    let commit = |tags: &[&str]| repo.registry.commit("db", &marked(tags[0]), tags).unwrap();
    let first = commit(&["v1.9.0"]);
    commit(&["v1.10.0", "other/v7.0.0"]);
    commit(&["v2.0.0-rc1"]);
    for (root, reference) in [
        ("a", "v1.9.0"),
        ("b", &first),
        ("c", "v1.10.0"),
        ("d", "main"),
    ] {
        let source = repo.git_source("db", &format!("?ref={reference}"));
        repo.write(&format!("{root}/main.tf"), module("db", &source));
    }
    assert_eq!(
        rows(&repo.ok("outdated -json")),
        [
            "v1.9.0 v1.9.0 v1.10.0 outdated a b a/main.tf:2 b/main.tf:2",
            "v1.10.0 v1.10.0 v1.10.0 current c",
            "main - v1.10.0 unversioned d",
        ]
    );
}

#[test]
fn a_line_in_a_package_is_named_once_for_all_its_roots() {
    let repo = Sandbox::stocked();
    repo.publish_provider("alpha", "2.0.0");
    let text = format!(
        "terraform {{\r\n  required_providers {{\r\n    alpha = {{\r\n      source = \"{HOST}/acme/alpha\"\r\n      version = \"< 2\"\r\n    }}\r\n  }}\r\n}}"
    );
    let files = [("versions.tf", text)];
    repo.registry
        .publish_module("acme/old/any", "1.0.0", Delivery::Zip, &files)
        .unwrap();
    for root in ["east", "west"] {
        repo.write(&format!("{root}/main.tf"), registry_module("old", "1.0.0"));
    }
    let report = repo.ok("outdated -json alpha").json();
    let holder = json!({
        "package": format!("{HOST}/acme/old/any 1.0.0"),
        "file": "versions.tf",
        "line": 5,
        "constraint": "< 2.0.0",
        "roots": ["east", "west"],
    });
    let row = &report["dependencies"][0]["versions"][0];
    assert_eq!(row["held_by"], json!([holder]));
}

#[test]
fn what_cannot_be_asked_is_unknown_and_never_up_to_date() {
    let repo = Sandbox::pinned();
    repo.ok("init");
    let run = repo.ok("outdated -offline -json alpha");
    assert_eq!(rows(&run), ["1.0.0 - - unknown ."]);
    assert_eq!(run.json()["failed_roots"], json!(["."]));
    run.says("may be incomplete").asks_nothing();
}

#[test]
fn why_finds_a_package_however_it_is_spelled_and_shows_no_login() {
    let repo = Sandbox::new();
    let files = [("main.tf", ""), ("inner/main.tf", "")];
    repo.registry.commit("db", &files, &["v1.0.0"]).unwrap();
    let plain = repo.git_source("db", "?ref=v1.0.0");
    let with_login = repo
        .git_source("db", "//inner")
        .replace("://", "://robot:hunter2@");
    repo.write("east/main.tf", module("db", &plain));
    repo.write("west/main.tf", module("store", "../modules/store"));
    repo.write("modules/store/main.tf", module("db", &with_login));
    repo.write("north/main.tf", "");

    let bare = repo.registry.url("git/db").replace("http://", "");
    for address in [&plain, &with_login, &bare] {
        let run = repo.ok(&format!("why -json '{address}'"));
        assert_eq!(
            chains(&run),
            [
                "east: east/main.tf:2",
                "west: west/main.tf:2 > modules/store/main.tf:2"
            ]
        );
        run.never_says("hunter2");
    }
    let run = repo.ok(&format!("why {bare}"));
    assert_eq!(
        run.lines()[..6],
        [
            "ROOT AND CALLS         VERSION  AT",
            "east",
            "  module.db            v1.0.0   east/main.tf:2",
            "west",
            "  module.store                  west/main.tf:2",
            "    module.db //inner           modules/store/main.tf:2",
        ]
    );
    repo.run(&format!("why {bare}x"))
        .fails("No root uses")
        .says(&format!("did you mean {bare}?"));
}

#[test]
fn why_finds_providers_and_folders_also_in_tests_and_broken_roots() {
    let repo = Sandbox::stocked();
    repo.write("modules/store/main.tf", provider("alpha", "1.0.0"));
    repo.write("east/main.tf", module("store", "../modules/store"));
    repo.write("west/main.tf", "");
    repo.write(
        "west/a.tftest.hcl",
        "run \"one\" {\n  module {\n    source = \"../modules/store\"\n  }\n}\n",
    );
    repo.write("broken/main.tf", module("gone", "../modules/gone"));

    let run = repo.ok("why -json modules/store/");
    let found = chains(&run);
    assert_eq!(found[0], "east: east/main.tf:2");
    assert!(
        found[1].starts_with("west: west/a.tftest.hcl:"),
        "{found:?}"
    );
    assert_eq!(run.json()["failed_roots"], json!(["broken"]));
    assert_eq!(
        chains(&repo.ok("why -json ./modules/gone")),
        ["broken: broken/main.tf:2"]
    );
    let run = repo.ok(&format!("why -json {HOST}/acme/alpha east"));
    assert_eq!(
        chains(&run),
        ["east: east/main.tf:2 > modules/store/main.tf:3"]
    );
    assert_eq!(run.json()["uses"][0]["version"], "1.0.0");
    repo.run("why modules/st").fails("No root uses");
    repo.run("why").fails("No address");
}

#[test]
fn the_module_lock_holds_a_version_back_in_a_fresh_checkout() {
    let repo = Sandbox::stocked();
    repo.write("main.tf", registry_module("net", ">= 1.0"));
    repo.ok("modules lock");
    repo.release("1.1.0");
    assert_eq!(
        rows(&repo.ok("outdated -json")),
        ["1.0.0 1.1.0 1.1.0 outdated . .tfinit.lock.hcl:8"]
    );
}

#[test]
fn a_root_for_another_version_of_the_engine_is_read_too() {
    let repo = Sandbox::pinned();
    repo.write(
        "engine.tf",
        "terraform {\n  required_version = \"1.5.7\"\n}\n",
    );
    repo.install_engine("terraform", "Terraform v1.9.0", "exit 1");
    assert_eq!(chains(&repo.ok("why -json alpha")), [".: main.tf:7"]);
    assert_eq!(
        rows(&repo.ok("outdated -json alpha")),
        ["1.0.0 1.0.0 1.0.0 current ."]
    );
}
