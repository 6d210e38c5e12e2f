//! `roots -explain`, the project file's rules for changes, and hints for slips in choosing roots.

use serde_json::json;

use crate::support::hcl::*;
use crate::support::*;

const RULES: &str = "[changes]\nall = ['versions.env']\nignore = ['**/*.md', '**/.*', '*.toml', '*.env']\n\
                     [[roots]]\nmatch = 'envs/*'\nvar-file = ['../../values/{name}.tfvars']\n";

/// `envs/a` calls a module, `envs/b` has a backend, and `envs/c` has a lock file too.
fn committed() -> Sandbox {
    let repo = Sandbox::new();
    let backend = "terraform {\n  backend \"local\" {}\n}\n";
    repo.write("envs/a/main.tf", module("net", "../../modules/net"));
    repo.write("envs/b/main.tf", backend);
    repo.write("envs/c/main.tf", backend);
    repo.write(&format!("envs/c/{LOCK_FILE}"), "");
    repo.write("modules/net/main.tf", "");
    repo.write("tfinit.toml", RULES);
    repo.git("init --quiet --initial-branch=main");
    repo.git("add .");
    repo.git("commit --quiet --message=start");
    repo
}

fn changed(repo: &Sandbox) -> String {
    repo.ok("roots -changed-since=main").lines().join(" ")
}

#[test]
fn explain_says_why_each_is_a_root_and_which_change_reaches_it() {
    let repo = committed();
    assert_eq!(
        repo.ok("roots -explain").lines(),
        [
            "envs/a: no module calls it",
            "envs/b: it has a backend",
            "envs/c: it has a backend, and it has a lock file"
        ]
    );
    repo.write("modules/net/more.tf", "");
    assert_eq!(
        repo.ok("-chdir=envs roots -explain -changed-since=main")
            .lines(),
        ["a: no module calls it; ../modules/net/more.tf changed"]
    );
    repo.write("envs/b/broken.tf", "{");
    let change = |path: &str, route: &str| json!({ "path": path, "route": route });
    let listed = repo.ok("roots -explain -json -changed-since=main").json();
    assert_eq!(
        listed[0],
        json!({ "root": "envs/a", "reasons": ["not_called"], "change": change("modules/net/more.tf", "read") })
    );
    assert_eq!(listed[1]["change"], change("envs/b/broken.tf", "in_doubt"));
}

#[test]
fn ignored_changes_reach_no_root_but_pin_files_and_variable_files_do() {
    let repo = committed();
    repo.write("envs/a/README.md", "");
    assert_eq!(changed(&repo), "");
    repo.write("envs/b/.terraform-version", "1.9.0");
    repo.write("values/c.tfvars", "");
    assert_eq!(changed(&repo), "envs/b envs/c");
}

#[test]
fn the_project_file_and_what_it_lists_reach_every_root() {
    let repo = committed();
    let route =
        || repo.ok("roots -explain -json -changed-since=main").json()[2]["change"]["route"].clone();
    repo.write("versions.env", "");
    assert_eq!(route(), "all");
    repo.remove("versions.env");
    repo.append("tfinit.toml", "# reviewed\n");
    assert_eq!(route(), "project_file");
    repo.remove("tfinit.toml");
    assert_eq!(changed(&repo), "envs/a envs/b envs/c");
}

#[test]
fn init_above_the_roots_points_to_recursive() {
    let repo = committed();
    repo.ok("init")
        .says("such as envs/a")
        .says("add -recursive");
    repo.remove("envs");
    repo.ok("init").never_says("-recursive");
}

#[test]
fn an_exclusion_that_matches_nothing_gets_a_hint() {
    let repo = committed();
    repo.ok("roots -exclude=b")
        .says("did you mean -exclude='**/b'?");
    repo.ok("roots -exclude=envs/b")
        .never_says("Nothing to exclude");
    repo.remove("tfinit.toml");
    // The second run finds every stamp fresh.
    for _ in 0..2 {
        repo.ok("init -recursive -exclude=env")
            .says("did you mean -exclude='envs'?");
    }
}

#[test]
fn a_search_without_roots_names_terragrunt_or_the_project_file() {
    let repo = committed();
    repo.write("live/app/terragrunt.hcl", "");
    repo.ok("roots -changed-since=main")
        .never_says("Terragrunt");
    for command in ["roots live", "init -recursive live", "init live/app"] {
        repo.ok(command)
            .says("live/app/terragrunt.hcl")
            .says("--tf-path");
    }
    repo.write("tfinit.toml", "exclude = ['envs']");
    repo.ok("init -recursive").says("leaves out every root");
}

#[test]
fn a_project_file_that_only_a_named_folder_has_gets_a_hint() {
    const HINT: &str = "A project file was not read";
    let repo = committed();
    repo.ok("roots envs").never_says(HINT);
    repo.write("envs/tfinit.toml", "");
    repo.write("tfinit.toml", "");
    // The second init finds its stamp fresh.
    for command in ["roots envs", "check envs", "init envs/a", "init envs/a"] {
        repo.ok(command).says(HINT).says("-config=envs/tfinit.toml");
    }
    for command in ["roots envs -config=envs/tfinit.toml", "roots envs -config="] {
        repo.ok(command).never_says(HINT);
    }
}
