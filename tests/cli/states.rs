//! Old states, remote workspaces, and settings from pipes.

use serde_json::{Value, json};

use crate::support::hcl::*;
use crate::support::*;

const SAVED: &str = ".terraform/terraform.tfstate";
const HTTP_BACKEND: &str =
    "terraform {\n  backend \"http\" {\n    address = \"http://127.0.0.1:1/unused\"\n  }\n}\n";
const LOCAL_BACKEND: &str = "terraform {\n  backend \"local\" {}\n}\n";

fn with_engine() -> Sandbox {
    let repo = Sandbox::stocked();
    repo.install_engine("terraform", "Terraform v1.9.0", "exit 0");
    repo
}

fn was_handed_over(repo: &Sandbox) -> bool {
    repo.engine_calls()
        .iter()
        .any(|call| call.starts_with("init "))
}

fn state_naming(provider: &str) -> String {
    json!({"version": 4, "resources": [{"provider": provider}]}).to_string()
}

#[test]
fn a_state_of_another_format_is_never_left_behind() {
    for version in [3, 5] {
        let repo = with_engine();
        repo.write("main.tf", HTTP_BACKEND);
        repo.write(
            "terraform.tfstate",
            json!({"version": version, "modules": []}).to_string(),
        );
        repo.ok("init -input=false");
        assert!(was_handed_over(&repo) && !repo.exists(SAVED));
        // Without the engine nothing is decided, and a dry run says so too.
        repo.remove("../bin/terraform");
        repo.run("init").fails("The engine is needed");
        repo.run("init -dry-run").fails("The engine is needed");
    }
}

#[test]
fn a_state_of_format_3_is_read_by_the_engine() {
    let repo = with_engine();
    repo.write("main.tf", "locals {}\n");
    repo.write(
        "terraform.tfstate",
        json!({"version": 3, "modules": []}).to_string(),
    );
    repo.ok("init -input=false");
    assert!(was_handed_over(&repo));
}

#[test]
fn a_provider_address_of_0_12_fails_after_the_backend_is_saved() {
    for written in [
        "provider.null",
        "module.a.provider.aws.west",
        "provider[\"registry.terraform.io/-/null\"]",
    ] {
        let repo = Sandbox::new();
        repo.write("main.tf", LOCAL_BACKEND);
        repo.write("terraform.tfstate", state_naming(written));
        repo.run("init").fails("state replace-provider");
        assert!(repo.exists(SAVED));
    }
}

#[test]
fn the_built_in_provider_needs_no_repair() {
    let repo = Sandbox::new();
    repo.write("main.tf", LOCAL_BACKEND);
    repo.write("terraform.tfstate", state_naming("provider.terraform"));
    repo.ok("init");
}

fn cloud_block() -> String {
    format!(
        "terraform {{\n  cloud {{\n    hostname = \"{HOST}\"\n    organization = \"acme\"\n    workspaces {{\n      name = \"app\"\n    }}\n  }}\n}}\n"
    )
}

#[test]
fn only_the_engine_creates_a_cloud_workspace_and_a_first_init_says_so() {
    let repo = with_engine();
    repo.write("main.tf", cloud_block());
    repo.ok("init").says("create it with -check-backend");
    repo.ok("init").never_says("-check-backend");
    assert!(!was_handed_over(&repo));
    repo.ok("init -check-backend -input=false");
    assert!(was_handed_over(&repo));
}

#[test]
fn the_generic_host_stands_for_that_of_the_cloud_block() {
    let repo = with_engine();
    repo.write(
        "main.tf",
        cloud_block() + &pinned_root().replace(HOST, "localterraform.com"),
    );
    repo.ok("init");
    assert_eq!(
        repo.modules(".")["net"]["Source"],
        "localterraform.com/acme/net/any"
    );
    assert!(
        repo.read(LOCK_FILE)
            .contains("provider \"localterraform.com/acme/alpha\"")
    );
    assert!(
        repo.exists(
            &Sandbox::provider_program("alpha", "1.0.0").replace(HOST, "localterraform.com")
        )
    );
}

#[test]
fn roots_of_different_hosts_share_nothing_under_the_generic_one() {
    let repo = with_engine();
    let other = Sandbox::new();
    other.publish_provider("alpha", "1.1.0");
    other
        .registry
        .publish_module("acme/net/any", "1.0.0", Delivery::Zip, &marked("other"))
        .unwrap();
    repo.configure(&other.registry.cli_config().replace(HOST, "other.test"));
    let calls = floating_root().replace(HOST, "localterraform.com");
    repo.write("a/main.tf", cloud_block() + &calls);
    let other_block = cloud_block().replace(HOST, "other.test");
    repo.write("b/main.tf", other_block + &calls);
    repo.ok("init a");
    repo.ok("init b");
    let marks = ["a", "b"].map(|root| repo.mark(root, "net"));
    assert_eq!(marks, ["net 1.0.0", "other"]);
    assert_eq!(repo.locked("b"), ["alpha 1.1.0"]);
}

#[test]
fn a_named_pipe_is_opened_once_for_all_roots() {
    let repo = Sandbox::new();
    for root in ["a", "b"] {
        repo.write(&format!("{root}/main.tf"), LOCAL_BACKEND);
    }
    let pipe = repo.outside("settings");
    files::execute(repo.command(&find_program("mkfifo")).arg(&pipe));
    let init = format!("init -recursive -backend-config={pipe:?}");
    std::thread::spawn(move || std::fs::write(pipe, "path = \"piped\"\n"));
    repo.ok(&init);
    for root in ["a", "b"] {
        assert!(repo.read(&format!("{root}/{SAVED}")).contains("piped"));
    }
}

#[test]
fn a_pipe_is_read_once_for_all_roots_and_again_in_the_next_run() {
    let repo = Sandbox::new();
    for root in ["a", "b"] {
        repo.write(&format!("{root}/main.tf"), LOCAL_BACKEND);
    }
    let init = |path: &str| {
        let script = format!(
            r#"-c 'echo "path = \"{path}\"" | "$0" "$@"' '{}' init -recursive -backend-config=/dev/stdin -var-file=/dev/null"#,
            repo.program.display()
        );
        repo.call(&repo.outside("bin/sh"), &script).run()
    };
    init("piped").ok();
    for root in ["a", "b"] {
        let saved: Value = serde_json::from_str(&repo.read(&format!("{root}/{SAVED}"))).unwrap();
        assert_eq!(saved["backend"]["config"]["path"], "piped");
    }
    init("other").fails("Backend configuration changed");
}

#[test]
fn the_engine_gets_what_a_pipe_gave() {
    let repo = Sandbox::new();
    let keep = r#"for word; do case $word in -backend-config=*) cat "${word#*=}" > "$HOME/got";; esac; done"#;
    repo.install_engine("terraform", "Terraform v1.9.0", keep);
    repo.write("main.tf", HTTP_BACKEND);
    repo.write(
        "terraform.tfstate",
        state_naming("provider[\"terraform.io/builtin/terraform\"]"),
    );
    let script = format!(
        r#"-c 'echo "username = \"piped\"" | "$0" "$@"' '{}' init -input=false -force-copy -backend-config=/dev/stdin"#,
        repo.program.display()
    );
    repo.call(&repo.outside("bin/sh"), &script).ok();
    assert_eq!(repo.read("../home/got"), "username = \"piped\"\n");
    assert!(files::containing(&repo.outside("tmp"), "piped").is_empty());
}

#[test]
fn the_engine_gets_a_file_that_came_on_stdin_and_a_piped_or_relative_cli_configuration() {
    let repo = Sandbox::new();
    let keep = r#"for word; do case $word in -backend-config=*) cat "${word#*=}" "$TF_CLI_CONFIG_FILE" > "$HOME/got";; esac; done"#;
    repo.install_engine("terraform", "Terraform v1.9.0", keep);
    repo.write("root/main.tf", HTTP_BACKEND);
    repo.write("root/terraform.tfstate", state_naming("provider.terraform"));
    repo.write("login.hcl", "username = \"bot\"\n");
    repo.write("ci.tfrc", "# mine\n");
    for start in [
        "TF_CLI_CONFIG_FILE=ci.tfrc",
        "cat ci.tfrc | TF_CLI_CONFIG_FILE=/dev/fd/3 3<&0",
    ] {
        let init = "-chdir=root init -input=false -force-copy -backend-config=/dev/stdin";
        let script = format!(
            r#"-c '{start} "$0" "$@" < login.hcl' '{}' {init}"#,
            repo.program.display()
        );
        repo.call(&repo.outside("bin/sh"), &script).ok();
        assert_eq!(
            repo.read("../home/got"),
            "username = \"bot\"\n# mine\n",
            "{start}"
        );
        repo.remove("../home/got");
    }
}

#[test]
fn a_variable_file_that_is_read_unasked_may_be_a_device() {
    let repo = Sandbox::new();
    repo.write("main.tf", LOCAL_BACKEND);
    std::os::unix::fs::symlink("/dev/null", repo.path("terraform.tfvars")).unwrap();
    repo.ok("init");
    repo.ok("init").does_nothing();
}

#[test]
fn a_stamp_has_no_plain_digest_of_a_file_of_values() {
    let repo = Sandbox::new();
    repo.write("main.tf", HTTP_BACKEND);
    let secret = "password = \"word\"\n";
    repo.write("login.hcl", secret);
    repo.ok("init -backend-config=login.hcl");
    let stamp = hex::encode(std::fs::read(repo.path(STAMP)).unwrap());
    let has_digest_of = |text: &str| {
        let digest = files::sha256(text.as_bytes());
        stamp.contains(&digest) || repo.read(STAMP).contains(&digest)
    };
    assert!(has_digest_of(HTTP_BACKEND));
    assert!(!has_digest_of(secret));
}
