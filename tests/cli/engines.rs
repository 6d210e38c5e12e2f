//! Each root follows its own engine and version.

use crate::support::hcl::*;
use crate::support::*;

fn with_both_engines() -> Sandbox {
    let repo = Sandbox::stocked();
    repo.install_engine("terraform", "Terraform v1.9.0", "exit 1");
    repo.install_engine("tofu", "OpenTofu v1.9.1", "exit 1");
    repo
}

fn writer_of_lock_file(repo: &Sandbox, root: &str) -> String {
    repo.read(&format!("{root}/{LOCK_FILE}"))
        .split('"')
        .nth(1)
        .unwrap()
        .to_owned()
}

#[test]
fn pins_and_a_roots_own_files_choose_its_engine() {
    let repo = with_both_engines();
    for file in [
        "plain/main.tf",
        "pinned/deep/main.tf",
        "own/main.tofu",
        "overruled/main.tf",
    ] {
        repo.write(file, provider("alpha", "1.0.0"));
    }
    repo.write("pinned/.tool-versions", "nodejs 22\r\nopentofu 1.8.0\r\n");
    repo.write("overruled/extra.tofu", "");
    repo.write("overruled/mise.toml", "[tools]\nterraform = \"1.9\"\n");
    repo.ok("init -recursive")
        .says("Followed OpenTofu 1.9.1 in 2 roots")
        .says("Followed Terraform 1.9.0 in 2 roots");
    let writers =
        ["plain", "pinned/deep", "own", "overruled"].map(|root| writer_of_lock_file(&repo, root));
    assert_eq!(
        writers,
        ["terraform init", "tofu init", "tofu init", "terraform init"]
    );

    // With the pin gone, the lock file that OpenTofu wrote speaks for it.
    repo.remove("pinned/.tool-versions");
    repo.ok("init pinned/deep").says("Followed OpenTofu");
    repo.tfinit("init pinned/deep")
        .env("TFINIT_ENGINE", "terraform")
        .ok()
        .says("Followed Terraform");
}

#[test]
fn a_pin_that_appears_is_noticed_and_a_missing_engine_is_named() {
    let repo = Sandbox::pinned();
    repo.install_engine("terraform", "Terraform v1.9.0", "exit 1");
    repo.ok("init").never_says("not installed");
    repo.write(".opentofu-version", "1.8.0\n");
    repo.ok("init")
        .says(".opentofu-version asks for OpenTofu")
        .says("Followed Terraform");
    repo.install_engine("tofu", "OpenTofu v1.9.1", "exit 1");
    repo.ok("init")
        .never_says("not installed")
        .says("Followed OpenTofu");
}

#[test]
fn a_shim_is_asked_below_its_pin_once_for_roots_that_share_it() {
    let repo = Sandbox::new();
    let shim = r#"echo version >> "$HOME/engine.log"; echo '[command] a CI wrapper'; echo "Terraform v$(cat ../.terraform-version)""#;
    files::write_script(&repo.outside("bin/terraform"), shim);
    for (group, version) in [("old", "1.5.7"), ("new", "1.9.8")] {
        repo.write(&format!("{group}/.terraform-version"), version);
        for root in ["a", "b", "c"] {
            let backend = format!(
                "terraform {{\n  required_version = \"{version}\"\n  backend \"local\" {{}}\n}}\n"
            );
            repo.write(&format!("{group}/{root}/main.tf"), backend);
        }
    }
    repo.ok("init -recursive");
    assert_eq!(repo.engine_calls().len(), 2);
    let again = repo.ok("init -recursive");
    assert_eq!((again.ran("engine").len(), again.executed().len()), (2, 2));

    repo.write("old/.terraform-version", "1.6.0");
    repo.run("init -recursive")
        .fails("Terraform is 1.6.0")
        .says("3 failed");
}

#[test]
fn an_engine_that_is_upgraded_behind_a_wrapper_is_noticed() {
    let repo = Sandbox::pinned();
    repo.write(
        "versions.tf",
        "terraform {\n  required_version = \"< 1.10\"\n}\n",
    );
    files::write_script(&repo.outside("bin/terraform"), r#"cat "$HOME/behind""#);
    files::write(&repo.outside("home/behind"), "Terraform v1.9.8\n");
    repo.ok("init");
    files::write(&repo.outside("home/behind"), "Terraform v1.10.0\n");
    repo.run("init").fails("Unsupported engine version");
}

#[test]
fn listings_start_no_engine() {
    let repo = with_both_engines();
    repo.write("main.tf", pinned_root());
    repo.ok("roots");
    repo.ok("cache key");
    assert_eq!(repo.engine_calls(), [""; 0]);
}

#[test]
fn only_opentofu_runs_a_test_on_a_module_from_git() {
    let repo = with_both_engines();
    repo.registry.commit("m", &marked("one"), &[]).unwrap();
    repo.write("main.tf", "locals {}\n");
    let source = repo.git_source("m", "");
    repo.write(
        "a.tftest.hcl",
        format!("run \"works\" {{\n  module {{\n    source = \"{source}\"\n  }}\n}}\n"),
    );
    repo.run("init").fails("must be local or from a registry");
    repo.tfinit("init").env("TFINIT_ENGINE", "tofu").ok();
    assert_eq!(repo.mark(".", "test.a.works"), "one");
}
