//! `-changed-since` follows every way by which a root reads a file.

use std::os::unix::fs::symlink;

use crate::support::hcl::*;
use crate::support::*;

fn commit(repo: &Sandbox, folder: &str) {
    repo.git(&format!("-C {folder} init --quiet --initial-branch=main"));
    repo.git(&format!("-C {folder} add ."));
    repo.git(&format!("-C {folder} commit --quiet --message=start"));
}

#[track_caller]
fn assert_listed(repo: &Sandbox, expected: &[&str]) {
    assert_eq!(repo.ok("roots -changed-since=main").lines(), expected);
}

#[test]
fn turning_any_link_on_the_way_reaches_the_root() {
    let repo = Sandbox::new();
    for folder in ["modules/v1", "modules/v2", "other"] {
        repo.write(&format!("{folder}/main.tf"), "locals {}\n");
    }
    repo.write("calls/main.tf", module("app", "../modules/current"));
    repo.write(
        "reads/main.tf",
        "locals {\n  a = file(\"../modules/current/main.tf\")\n}\n",
    );
    symlink("v1", repo.path("modules/stable")).unwrap();
    symlink("stable", repo.path("modules/current")).unwrap();
    commit(&repo, ".");
    assert_listed(&repo, &[]);
    repo.remove("modules/stable");
    symlink("v2", repo.path("modules/stable")).unwrap();
    assert_listed(&repo, &["calls", "reads"]);
}

#[test]
fn a_path_counts_in_json_in_a_command_and_in_a_variable_file() {
    let repo = Sandbox::new();
    repo.write("shared/run.sh", "one");
    repo.write(
        "json/main.tf.json",
        r#"{"locals": {"a": "${file(\"../shared/run.sh\")}"}}"#,
    );
    repo.write(
        "command/main.tf",
        "locals {\n  a = \"sh ../shared/run.sh --now\"\n}\n",
    );
    repo.write("variable/main.tf", "variable \"script\" {}\n");
    repo.write(
        "variable/terraform.tfvars",
        "script = \"../shared/run.sh\"\n",
    );
    repo.write(
        "other/main.tf",
        "locals {\n  a = file(\"../shared/other.sh\")\n}\n",
    );
    commit(&repo, ".");
    repo.write("shared/run.sh", "two");
    assert_listed(&repo, &["command", "json", "variable"]);
}

#[test]
fn a_pin_file_reaches_the_roots_below_it() {
    let repo = Sandbox::new();
    for root in ["envs/a", "other"] {
        repo.write(&format!("{root}/main.tf"), "locals {}\n");
    }
    commit(&repo, ".");
    repo.write("envs/.terraform-version", "1.9.0\n");
    assert_listed(&repo, &["envs/a"]);
}

#[test]
fn each_of_several_checkouts_is_asked() {
    let repo = Sandbox::new();
    for checkout in ["one", "two", "three"] {
        repo.write(&format!("{checkout}/root/main.tf"), "locals {}\n");
        commit(&repo, checkout);
    }
    repo.append("two/root/main.tf", "# changed\n");
    assert_listed(&repo, &["two/root"]);
}

#[test]
fn a_submodule_counts_as_part_of_its_repository() {
    let repo = Sandbox::new();
    repo.write("../library/example/main.tf", "locals {}\n");
    repo.write("../library/modules/net/main.tf", "locals {}\n");
    commit(&repo, "../library");
    repo.write(
        "envs/calls/main.tf",
        module("net", "../../common/modules/net"),
    );
    repo.write("envs/other/main.tf", "locals {}\n");
    repo.git("init --quiet --initial-branch=main");
    repo.git("-c protocol.file.allow=always submodule --quiet add ../library common");
    commit(&repo, ".");
    repo.append("envs/other/main.tf", "# changed\n");
    assert_listed(&repo, &["envs/other"]);
    repo.git("checkout --quiet envs");
    repo.append("common/modules/net/main.tf", "# changed\n");
    assert_listed(&repo, &["common/example", "envs/calls"]);
}
