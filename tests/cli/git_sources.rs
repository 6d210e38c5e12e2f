//! Modules from git: every kind of ref, and what a checkout holds.

use std::os::unix::fs::PermissionsExt;

use crate::support::hcl::marked;
use crate::support::*;

/// `main` has the commits "first" (tagged `light`), "second" (tagged `annotated`) and "third". Gives the first's id.
fn history() -> (Sandbox, String) {
    let repo = Sandbox::new();
    let commit = |mark, options| {
        repo.registry
            .commit_with("m", &marked(mark), &options)
            .unwrap()
    };
    let first = commit(
        "first",
        CommitOptions {
            tags: &["light"],
            ..Default::default()
        },
    );
    commit(
        "second",
        CommitOptions {
            annotated_tags: &["annotated"],
            ..Default::default()
        },
    );
    commit("third", CommitOptions::default());
    commit(
        "side",
        CommitOptions {
            branch: "feature/side",
            ..Default::default()
        },
    );
    (repo, first)
}

#[test]
fn every_kind_of_ref_leads_to_its_commit() {
    let (repo, first) = history();
    let cases = [
        ("", "third"),
        ("?ref=feature/side", "side"),
        ("?ref=light", "first"),
        ("?ref=annotated", "second"),
        (&format!("?ref={first}"), "first"),
        (&format!("?ref={first:.8}"), "first"),
        ("?ref=HEAD~1", "second"),
        ("?ref=@~1", "second"),
        ("?ref=@", "third"),
        ("?ref=origin", "third"),
        ("?ref=origin/HEAD", "third"),
        ("?ref=refs/remotes/origin/HEAD", "third"),
        ("?depth=1", "third"),
        ("?ref=annotated&depth=1", "second"),
        ("?ref=feature/side&depth=1", "side"),
    ];
    for (query, mark) in cases {
        files::remove(&repo.cache());
        repo.call_module(&repo.git_source("m", query));
        repo.ok("init");
        assert_eq!(repo.mark(".", "m"), mark, "{query}");
        assert!(!repo.exists(".terraform/modules/m/.git"));
    }
}

/// As Terraform 1.15 has it.
#[test]
fn origin_is_the_default_branch_unless_a_tag_or_with_depth_a_branch_has_that_name() {
    let (repo, _) = history();
    let mark_of = |query: &str| {
        repo.call_module(&repo.git_source("m", query));
        repo.ok("init -upgrade");
        repo.mark(".", "m")
    };
    let commit = |mark, branch, annotated_tags| {
        let options = CommitOptions {
            branch,
            annotated_tags,
            ..Default::default()
        };
        repo.registry
            .commit_with("m", &marked(mark), &options)
            .unwrap();
    };
    commit("branch", "origin", &[]);
    assert_eq!(mark_of("?ref=origin"), "third");
    assert_eq!(mark_of("?ref=origin&depth=1"), "branch");
    assert_eq!(mark_of("?ref=origin/origin"), "branch");
    commit("tag", "other", &["origin"]);
    assert_eq!(mark_of("?ref=origin"), "tag");
    assert_eq!(mark_of("?ref=HEAD"), "third");

    repo.call_module(&repo.git_source("m", "?ref=HEAD&depth=1"));
    repo.run("init").fails("must be a branch or a tag");
}

#[test]
fn an_unknown_ref_is_named_and_depth_takes_no_commit() {
    let (repo, first) = history();
    repo.call_module(&repo.git_source("m", "?ref=nowhere"));
    repo.run("init")
        .fails("Unknown git ref")
        .says("nowhere")
        .says("main.tf:");
    repo.call_module(&repo.git_source("m", &format!("?ref={first}&depth=1")));
    repo.run("init").fails("must be a branch or a tag");
}

#[test]
fn a_branch_that_moved_is_followed_by_new_roots_and_upgrades_only() {
    let (repo, _) = history();
    let call = hcl::module("m", &repo.git_source("m", "?ref=main"));
    repo.write("old/main.tf", &call);
    repo.ok("init old");
    repo.registry.commit("m", &marked("fourth"), &[]).unwrap();
    repo.write("new/main.tf", &call);
    repo.ok("init -recursive");
    assert_eq!(
        [repo.mark("old", "m"), repo.mark("new", "m")],
        ["third", "fourth"]
    );
    assert_eq!(repo.ok("init -upgrade old").requests_for("info/refs"), 1);
    assert_eq!(repo.mark("old", "m"), "fourth");
}

#[test]
fn a_checkout_keeps_links_modes_and_dot_files() {
    let repo = Sandbox::new();
    let content = [
        ("sub/main.tf", "# sub\n"),
        ("run.sh", "#!/bin/sh\n"),
        (".hidden", ""),
    ];
    let options = CommitOptions {
        symlinks: &[("sub/run", "../run.sh")],
        ..Default::default()
    };
    repo.registry.commit_with("m", &content, &options).unwrap();
    repo.call_module(&repo.git_source("m", "//sub"));
    repo.ok("init");
    assert_eq!(repo.modules(".")["m"]["Dir"], ".terraform/modules/m/sub");
    let link = repo.path(".terraform/modules/m/sub/run");
    assert_eq!(link.read_link().unwrap().to_str(), Some("../run.sh"));
    assert_ne!(link.metadata().unwrap().permissions().mode() & 0o100, 0);
    assert!(repo.exists(".terraform/modules/m/.hidden"));
}

#[test]
fn submodules_are_checked_out_at_their_recorded_commits() {
    let repo = Sandbox::new();
    let recorded = repo
        .registry
        .commit("inner", &marked("recorded"), &[])
        .unwrap();
    repo.registry
        .commit("inner", &marked("later"), &[])
        .unwrap();
    let gitmodules = "[submodule \"inner\"]\npath = inner\nurl = ../inner.git\n";
    let content = [
        ("main.tf", hcl::module("inner", "./inner")),
        (".gitmodules", gitmodules.to_owned()),
    ];
    let options = CommitOptions {
        submodules: &[("inner", &recorded)],
        ..Default::default()
    };
    repo.registry
        .commit_with("outer", &content, &options)
        .unwrap();
    repo.call_module(&repo.git_source("outer", ""));
    repo.ok("init");
    assert_eq!(repo.mark(".", "m.inner"), "recorded");
    assert!(!repo.exists(".terraform/modules/m/inner/.git"));
}

#[test]
fn the_users_git_configuration_applies_to_shorthands() {
    let (repo, _) = history();
    let rewrite = format!(
        "[url \"{}\"]\ninsteadOf = ssh://git@git.example.test/\n",
        repo.registry.url("git/")
    );
    repo.write("../home/.gitconfig", rewrite);
    repo.call_module("git@git.example.test:m.git?ref=light");
    repo.ok("init");
    assert_eq!(repo.mark(".", "m"), "first");
}

#[test]
fn a_registry_version_in_git_needs_no_request_once_it_is_stored() {
    let repo = Sandbox::new();
    repo.registry
        .publish_module("acme/net/any", "1.0.0", Delivery::Git, &marked("from git"))
        .unwrap();
    repo.write("main.tf", hcl::registry_module("net", "1.0.0"));
    repo.ok("init");
    repo.remove(".terraform");
    repo.ok("init").asks_nothing();
    assert_eq!(repo.mark(".", "net"), "from git");
}

#[test]
fn a_missing_commit_does_not_fail_those_fetched_with_it() {
    let (repo, first) = history();
    for (root, reference) in [
        ("old", first.as_str()),
        ("new", "main"),
        ("lost", &"1".repeat(40)),
    ] {
        repo.write(
            &format!("{root}/main.tf"),
            hcl::module("m", &repo.git_source("m", &format!("?ref={reference}"))),
        );
    }
    repo.run("init -recursive")
        .fails("root: lost")
        .says("2 done, 0 unchanged, 1 failed");
    assert_eq!(
        [repo.mark("old", "m"), repo.mark("new", "m")],
        ["first", "third"]
    );
}

#[test]
fn a_new_version_replaces_edits_and_strays_but_never_writes_through_a_link() {
    let repo = Sandbox::new();
    for (tag, extra) in [("v1", "gone.txt"), ("v2", "new.txt")] {
        let files = [
            ("main.tf", "# same\n"),
            ("edited.txt", "as shipped"),
            ("docs/a.md", tag),
            (extra, ""),
        ];
        repo.registry.commit("m", &files, &[tag]).unwrap();
    }
    repo.call_module(&repo.git_source("m", "?ref=v1"));
    repo.ok("init");
    repo.write(".terraform/modules/m/edited.txt", "as changed");
    repo.write(".terraform/modules/m/build/stray.zip", "");
    repo.write("mine/a.md", "mine");
    repo.remove(".terraform/modules/m/docs");
    std::os::unix::fs::symlink(repo.path("mine"), repo.path(".terraform/modules/m/docs")).unwrap();

    repo.call_module(&repo.git_source("m", "?ref=v2"));
    repo.ok("init");
    let updated = repo.tree();
    assert_eq!(repo.read("mine/a.md"), "mine");
    repo.remove(".terraform");
    repo.ok("init");
    updated.assert_is(&repo.tree());
}

/// A global attributes file makes git write the files itself, and this one changes nothing.
#[test]
fn files_read_from_gits_objects_equal_a_checkout() {
    let repo = Sandbox::new();
    let large = "line\n".repeat(200_000);
    let files = [
        (".gitattributes", "* text=auto eol=lf\n*.md export-ignore\n"),
        ("a.md", "kept\r\n"),
        ("big/large.txt", large.as_str()),
        ("empty", ""),
        ("größe/run.sh", "#!/bin/sh\n"),
        ("main.tf", "locals {}\n"),
    ];
    let options = CommitOptions {
        symlinks: &[("link", "größe"), ("dangling", "nowhere")],
        ..Default::default()
    };
    repo.registry.commit_with("m", &files, &options).unwrap();
    repo.call_module(&repo.git_source("m", ""));
    let checked_out = repo.twin();
    checked_out.write("../home/.config/git/attributes", "*.none -diff\n");

    let stored_in = |machine: &Sandbox, bucket: &str| {
        machine.ok("init");
        let mut entries = machine.in_cache(bucket).read_dir().unwrap();
        entries.next().unwrap().unwrap().file_name()
    };
    assert_eq!(
        stored_in(&repo, "packs"),
        stored_in(&checked_out, "packages")
    );
    let copy = |machine: &Sandbox| files::Tree::of(&machine.path(".terraform/modules"));
    copy(&repo).assert_is(&copy(&checked_out));
}

#[test]
fn a_changed_ref_is_reported_as_a_move() {
    let (repo, _) = history();
    repo.call_module(&repo.git_source("m", "?ref=light"));
    repo.ok("init").never_says("Moved");
    repo.call_module(&repo.git_source("m", "?ref=annotated"));
    let steps = repo.ok("init -dry-run").stdout;
    assert!(steps.contains("m.git light -> annotated"), "{steps}");
    repo.ok("init").says("m.git light -> annotated in 1 root");
}
