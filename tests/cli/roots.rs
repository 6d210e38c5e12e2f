//! `tfinit roots`, and the flags that narrow the roots.

use std::os::unix::fs::symlink;

use crate::support::hcl::module;
use crate::support::*;

/// `envs/a` calls `outer`, which calls `inner`. `envs/b` has a linked file. `envs/c` stands alone.
fn monorepo() -> Sandbox {
    let repo = Sandbox::new();
    repo.write("envs/a/main.tf", module("outer", "../../modules/outer"));
    repo.write("envs/b/main.tf", "");
    repo.write("envs/c/main.tf", "");
    repo.write("modules/outer/main.tf", module("inner", "../inner"));
    repo.write("modules/inner/main.tf", "");
    repo.write(
        "modules/inner/spare.tf",
        "# long enough for git to see it as renamed\n",
    );
    repo.write("modules/common/shared.tf", "");
    symlink(
        "../../modules/common/shared.tf",
        repo.path("envs/b/shared.tf"),
    )
    .unwrap();
    repo
}

#[test]
fn a_root_is_a_folder_that_is_not_hidden_ignored_or_a_module() {
    let repo = monorepo();
    repo.git("init --quiet");
    repo.write(".gitignore", "ignored/\n");
    for path in [
        ".hidden/main.tf",
        "ignored/main.tf",
        "lib/called/main.tf",
        "modules/locked/main.tf",
        "docs/a.md",
    ] {
        repo.write(path, "");
    }
    repo.write("envs/c/main.tf", module("called", "../../lib/called"));
    repo.write(&format!("modules/locked/{LOCK_FILE}"), "");
    repo.write(
        "modules/backed/main.tf",
        "terraform {\n  backend \"local\" {}\n}\n",
    );
    assert_eq!(
        repo.ok("roots").lines(),
        [
            "envs/a",
            "envs/b",
            "envs/c",
            "modules/backed",
            "modules/locked"
        ]
    );
    assert_eq!(
        repo.ok("roots -json envs").json(),
        serde_json::json!(["envs/a", "envs/b", "envs/c"])
    );
    assert_eq!(repo.ok("-chdir=envs roots").lines(), ["a", "b", "c"]);
}

#[test]
fn exclude_leaves_out_matching_roots_and_those_below() {
    let repo = monorepo();
    assert_eq!(
        repo.ok("roots -exclude=envs/a -exclude '**/c'").lines(),
        ["envs/b"]
    );
    assert_eq!(repo.ok("roots -json -exclude=envs").stdout, "[]\n");
    repo.ok("init -recursive -exclude=envs/a").says("2 roots");
    assert!(!repo.exists("envs/a/.terraform"));
}

#[test]
fn shards_are_complete_disjoint_and_balanced() {
    let repo = Sandbox::new();
    (0..11).for_each(|index| repo.write(&format!("r{index}/main.tf"), ""));
    let shards = [1, 2, 3].map(|index| repo.ok(&format!("roots -shard={index}/3")));
    assert!(
        shards
            .iter()
            .all(|shard| (3..=4).contains(&shard.lines().len()))
    );
    let mut all: Vec<_> = shards.iter().flat_map(Run::lines).collect();
    all.sort_unstable();
    assert_eq!(all, repo.ok("roots").lines());
    assert_eq!(repo.twin().ok("roots -shard=2/3").stdout, shards[1].stdout);
    repo.run("roots -shard=4/3").fails("I/N");
}

#[track_caller]
fn assert_reaches(change: impl Fn(&Sandbox), expected: &[&str]) {
    let repo = monorepo();
    for command in [
        "init --quiet -b main",
        "add .",
        "commit --quiet -m base",
        "checkout --quiet -b work",
    ] {
        repo.git(command);
    }
    change(&repo);
    assert_eq!(
        repo.ok("roots -changed-since=main").lines(),
        expected,
        "uncommitted"
    );
    repo.git("add --all");
    repo.git("commit --quiet --allow-empty -m change");
    assert_eq!(
        repo.ok("roots -changed-since=main").lines(),
        expected,
        "committed"
    );
}

#[test]
fn a_change_outside_every_root_and_module_reaches_none() {
    assert_reaches(|repo| repo.write("README.md", "notes"), &[]);
}

#[test]
fn a_change_in_a_nested_module_reaches_its_callers() {
    assert_reaches(
        |repo| repo.append("modules/inner/main.tf", "# edited\n"),
        &["envs/a"],
    );
}

#[test]
fn a_new_file_of_any_kind_reaches_its_root() {
    assert_reaches(
        |repo| repo.write("envs/c/templates/policy.json", "{}"),
        &["envs/c"],
    );
}

#[test]
fn a_deletion_reaches_the_callers() {
    assert_reaches(|repo| repo.remove("modules/inner/spare.tf"), &["envs/a"]);
    assert_reaches(|repo| repo.remove("modules/inner"), &["envs/a"]);
}

#[test]
fn a_rename_reaches_both_ends() {
    assert_reaches(
        |repo| drop(repo.git("mv modules/inner/spare.tf envs/c/spare.tf")),
        &["envs/a", "envs/c"],
    );
}

#[test]
fn a_change_to_a_links_target_reaches_the_root_with_the_link() {
    assert_reaches(
        |repo| repo.append("modules/common/shared.tf", "# edited\n"),
        &["envs/b"],
    );
}

#[test]
fn changes_count_from_the_merge_base() {
    let advance_main = |repo: &Sandbox| {
        repo.git("checkout --quiet main");
        repo.append("envs/c/main.tf", "# on main\n");
        repo.git("commit --quiet --all -m later");
        repo.git("checkout --quiet work");
    };
    assert_reaches(advance_main, &[]);
}

#[test]
fn changes_that_cannot_be_listed_are_an_error_not_an_empty_list() {
    let repo = monorepo();
    repo.git("init --quiet");
    assert_eq!(
        repo.run("roots -changed-since=nowhere")
            .fails("Changes cannot be listed")
            .stdout,
        ""
    );
}
