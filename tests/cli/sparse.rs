//! `-sparse`: which files a call gets, and how a sparse copy is filled up.

use std::fs;

use crate::support::*;

const COPY: &str = ".terraform/modules/m";
const MARKER: &str = ".terraform/modules/m/.tfinit-sparse";

const NET: &str = r#"module "names" {
  source = "../names"
}
locals {
  start = templatefile("${path.module}/../../templates/start.sh", {})
}
"#;

fn publish(repo: &Sandbox, guide: &str) {
    let files = [
        ("docs/guide.md", guide),
        (
            "modules/db/main.tf",
            "locals {\n  a = file(\"${path.module}/schema.sql\")\n}\n",
        ),
        ("modules/db/schema.sql", "select 1;\n"),
        ("modules/names/main.tf", "locals {}\n"),
        ("modules/net/README.md", "Net.\n"),
        ("modules/net/main.tf", NET),
        ("shared/versions.tf", "locals {}\n"),
        ("templates/start.sh", "#!/bin/sh\n"),
        ("templates/stop.sh", "#!/bin/sh\n"),
    ];
    let options = CommitOptions {
        symlinks: &[("modules/net/versions.tf", "../../shared/versions.tf")],
        ..Default::default()
    };
    repo.registry.commit_with("lib", &files, &options).unwrap();
}

/// A root that calls one folder of a library's default branch.
fn calling_net() -> Sandbox {
    let repo = Sandbox::new();
    publish(&repo, "first");
    repo.call_module(&repo.git_source("lib", "//modules/net"));
    repo
}

fn placed(repo: &Sandbox) -> Vec<String> {
    let top = repo.path(COPY);
    let name = |path: std::path::PathBuf| path.strip_prefix(&top).unwrap().display().to_string();
    let mut names: Vec<_> = files::below(&top).into_iter().map(name).collect();
    names.sort();
    names
}

fn in_copy(name: &str) -> String {
    format!("{COPY}/{name}")
}

#[test]
fn a_call_gets_what_the_engine_can_reach_and_the_same_manifest() {
    let repo = calling_net();
    let whole = repo.twin();
    whole.ok("init");
    repo.ok("init -sparse");
    for name in [
        "modules/names/main.tf",
        "modules/net/versions.tf",
        "templates/start.sh",
    ] {
        assert_eq!(repo.read(&in_copy(name)), whole.read(&in_copy(name)));
    }
    for name in [
        "docs",
        "modules/db",
        "modules/net/README.md",
        "templates/stop.sh",
    ] {
        assert!(!repo.exists(&in_copy(name)), "{name}");
    }
    assert_eq!(repo.read(MANIFEST), whole.read(MANIFEST));
    assert!(!whole.exists(MARKER));
    repo.ok("init -sparse").does_nothing();
}

#[test]
fn the_flag_wins_over_the_variable_and_that_over_the_project_file() {
    let repo = calling_net();
    repo.write("tfinit.toml", "sparse = true\n");
    for (command, variable, is_sparse) in [
        ("init", "", true),
        ("init", "0", false),
        ("get", "1", true),
        ("init -sparse=false", "1", false),
        ("init -sparse", "false", true),
    ] {
        repo.remove(".terraform");
        repo.tfinit(command).env("TFINIT_SPARSE", variable).ok();
        assert_eq!(
            repo.exists(MARKER),
            is_sparse,
            "{command} with {variable:?}"
        );
    }
    let mistyped = repo.tfinit("init").env("TFINIT_SPARSE", "ture");
    mistyped.run().fails("TFINIT_SPARSE");
}

#[test]
fn a_copy_is_filled_up_from_its_own_commit_and_keeps_its_edits() {
    for has_cache in [true, false] {
        let repo = calling_net();
        let whole = repo.twin();
        whole.ok("init");
        repo.ok("init -sparse");
        repo.append(&in_copy("modules/net/main.tf"), "# debugging\n");
        publish(&repo, "second");
        // As when CI passes the root on to another job.
        repo.remove(STAMP);
        if !has_cache {
            files::remove(&repo.cache());
            repo.ok("init -sparse").asks_nothing();
        }
        assert!(repo.ok("init -dry-run").stdout.contains("fill up"));
        assert!(repo.exists(MARKER));
        repo.ok("init");
        assert_eq!(placed(&repo), placed(&whole));
        assert_eq!(repo.read(&in_copy("docs/guide.md")), "first");
        assert!(
            repo.read(&in_copy("modules/net/main.tf"))
                .contains("debugging")
        );
        repo.ok("init").does_nothing();
        repo.ok("init -sparse");
        assert_eq!(placed(&repo), placed(&whole));
    }
}

#[test]
fn a_call_that_is_added_inside_a_copy_gets_its_files() {
    let repo = calling_net();
    repo.ok("init -sparse");
    repo.append(&in_copy("modules/net/main.tf"), &hcl::module("db", "../db"));
    repo.run("init -sparse -get=false").fails("not installed");
    repo.ok("init -sparse").asks_nothing();
    assert_eq!(repo.read(&in_copy("modules/db/schema.sql")), "select 1;\n");
    assert!(repo.modules(".").contains_key("m.db") && !repo.exists(&in_copy("docs")));
    repo.ok("init -sparse").does_nothing();
}

#[test]
fn a_root_that_spells_out_the_modules_folder_gets_whole_copies() {
    let path = "\".terraform/modules/m/docs/guide.md\"";
    let local_call = hcl::module("db", "./.terraform/modules/m/modules/db");
    for (name, text) in [
        (
            "guide.tf",
            format!("locals {{\n  guide = file({path})\n}}\n"),
        ),
        ("terraform.tfvars", format!("guide = {path}\n")),
        ("db.tf", local_call),
    ] {
        let repo = calling_net();
        repo.write(
            "variables.tf",
            "variable \"guide\" {\n  default = null\n}\n",
        );
        repo.ok("init -sparse");
        repo.write(name, text);
        repo.ok("init -sparse");
        assert!(
            repo.exists(&in_copy("docs/guide.md")) && !repo.exists(MARKER),
            "{name}"
        );
    }
}

#[test]
fn a_root_that_lists_through_the_modules_folder_gets_whole_copies() {
    for (folder, listing, is_whole) in [
        (".", r#"path.module, "**/*.md""#, true),
        (".", r#"path.module, "data/**""#, false),
        ("local", r#"path.module, "**/*.md""#, false),
        ("local", r#"path.root, "**/*.md""#, true),
    ] {
        let repo = calling_net();
        repo.append("main.tf", &hcl::module("local", "./local"));
        repo.write("local/main.tf", "");
        let text = format!("locals {{\n  all = fileset({listing})\n}}\n");
        repo.write(&format!("{folder}/list.tf"), text);
        repo.ok("init -sparse");
        assert_eq!(
            repo.exists(&in_copy("docs")),
            is_whole,
            "{folder}: {listing}"
        );
    }
}

#[test]
fn a_linked_data_folder_is_known_by_its_real_name_too() {
    let repo = calling_net();
    fs::create_dir(repo.outside("data")).unwrap();
    std::os::unix::fs::symlink("../data", repo.path(".terraform")).unwrap();
    repo.ok("init -sparse");
    assert!(repo.exists(MARKER));
    repo.append(
        "main.tf",
        "locals {\n  a = file(\"../data/modules/m/docs/guide.md\")\n}\n",
    );
    repo.ok("init -sparse");
    assert!(repo.exists(&in_copy("docs/guide.md")));
}

#[test]
fn a_module_that_a_test_runs_gets_the_files_at_its_path_root() {
    let repo = Sandbox::new();
    let files = [
        (
            "main.tf",
            "locals {\n  a = file(\"${path.root}/a.txt\")\n}\n",
        ),
        ("a.txt", "a"),
    ];
    repo.registry
        .publish_module("acme/m/any", "1.0.0", Delivery::Zip, &files)
        .unwrap();
    repo.write("main.tf", "locals {}\n");
    let run = format!("run \"r\" {{\n  module {{\n    source = \"{HOST}/acme/m/any\"\n  }}\n}}\n");
    repo.write("a.tftest.hcl", run);
    repo.ok("init -sparse");
    assert_eq!(repo.read(".terraform/modules/test.a.r/a.txt"), "a");
}

#[test]
fn an_upgrade_gives_the_new_commits_sparse_copy() {
    let repo = calling_net();
    repo.ok("init -sparse");
    let before = placed(&repo);
    publish(&repo, "second");
    repo.ok("init -sparse -upgrade");
    assert_eq!(placed(&repo), before);
    repo.ok("init").asks_nothing();
    assert_eq!(repo.read(&in_copy("docs/guide.md")), "second");
}

#[test]
fn a_copy_whose_archive_has_changed_is_not_mixed_with_the_new_one() {
    let repo = Sandbox::new();
    let publish = |guide| {
        let files = [("main.tf", "locals {}\n"), ("guide.md", guide)];
        let registry = &repo.registry;
        registry
            .publish_module("acme/m/any", "1.0.0", Delivery::Zip, &files)
            .unwrap();
    };
    publish("first");
    repo.write("main.tf", hcl::registry_module("m", "1.0.0"));
    repo.ok("init -sparse");
    publish("second");
    files::remove(&repo.cache());
    repo.run("init")
        .fails("cannot be filled up")
        .says("-upgrade");
    assert!(!repo.exists(&in_copy("guide.md")));
    repo.ok("init -upgrade");
    assert_eq!(repo.read(&in_copy("guide.md")), "second");
}

#[test]
fn a_copy_with_a_damaged_marker_is_placed_again() {
    let repo = calling_net();
    repo.ok("init -sparse");
    repo.write(MARKER, "");
    repo.ok("init");
    assert!(repo.exists(&in_copy("docs/guide.md")) && !repo.exists(MARKER));
}

#[test]
fn a_package_may_hold_another_copys_marker() {
    let repo = calling_net();
    repo.ok("init -sparse");
    let marker = fs::read(repo.path(MARKER)).unwrap();
    let files = [
        (".tfinit-sparse", &marker[..]),
        ("main.tf", b""),
        ("a.md", b""),
    ];
    repo.registry.commit("vendored", &files, &[]).unwrap();
    repo.call_module(&repo.git_source("vendored", ""));
    for command in ["init -sparse", "init"] {
        repo.ok(command);
        assert_eq!(placed(&repo), [".tfinit-sparse", "a.md", "main.tf"]);
    }
}

#[test]
fn filling_up_writes_through_no_link() {
    let repo = calling_net();
    repo.ok("init -sparse");
    fs::create_dir(repo.outside("mine")).unwrap();
    repo.remove(&in_copy("templates"));
    std::os::unix::fs::symlink(repo.outside("mine"), repo.path(&in_copy("templates"))).unwrap();
    repo.ok("init");
    assert_eq!(repo.outside("mine").read_dir().unwrap().count(), 0);
}

#[test]
fn sparse_copies_can_be_hard_links() {
    use std::os::unix::fs::MetadataExt;
    let repo = calling_net();
    repo.ok("init -sparse -link=hardlink");
    let links = repo
        .path(&in_copy("templates/start.sh"))
        .metadata()
        .unwrap()
        .nlink();
    assert!(links == 2 && !repo.exists(&in_copy("docs")));
}

#[test]
fn a_run_that_copies_far_too_much_says_so_once() {
    let repo = Sandbox::new();
    let files: Vec<_> = (0..1100)
        .map(|number| (format!("docs/{number}.md"), ""))
        .collect();
    repo.registry.commit("lib", &files, &[]).unwrap();
    for root in ["a", "b"] {
        let call = hcl::module("m", &repo.git_source("lib", ""));
        repo.write(&format!("{root}/main.tf"), call);
    }
    let hints = |command: &str| {
        repo.remove("a/.terraform");
        repo.remove("b/.terraform");
        repo.ok(command).stderr.matches("-sparse").count()
    };
    assert_eq!(hints("init -recursive"), 1);
    assert_eq!(hints("init a"), 0);
    assert_eq!(hints("init -recursive -sparse=false"), 0);
}
