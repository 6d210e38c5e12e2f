//! Backends are saved without the engine, and never switched in silence.

use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::support::*;

const SAVED: &str = ".terraform/terraform.tfstate";

fn http_backend(repo: &Sandbox, path: &str) -> String {
    format!(
        "terraform {{\n  backend \"http\" {{\n    address = \"{}\"\n  }}\n}}\n",
        repo.registry.url(path)
    )
}

fn saved(repo: &Sandbox) -> Value {
    serde_json::from_str::<Value>(&repo.read(SAVED)).unwrap()["backend"].take()
}

fn state_with_alpha() -> String {
    let resource = json!({
        "mode": "managed", "type": "alpha_box", "name": "x", "provider": format!("provider[\"{HOST}/acme/alpha\"]"),
        "instances": [{"schema_version": 0, "attributes": {}}],
    });
    json!({"version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": "x", "resources": [resource]})
        .to_string()
}

#[test]
fn a_backend_is_saved_privately_without_being_contacted() {
    let repo = Sandbox::new();
    repo.write("main.tf", http_backend(&repo, "state"));
    repo.write("login.hcl", "password = \"word\"\n");
    let init = "init -backend-config=username=user -backend-config=login.hcl";
    repo.ok(init).asks_nothing();
    let backend = saved(&repo);
    assert_eq!(
        (&backend["type"], &backend["config"]["address"]),
        (&json!("http"), &json!(repo.registry.url("state")))
    );
    assert_eq!(
        [
            &backend["config"]["username"],
            &backend["config"]["password"]
        ],
        ["user", "word"]
    );
    assert!(backend["hash"].is_u64());
    assert_eq!(repo.path(SAVED).metadata().unwrap().mode() & 0o077, 0);

    repo.ok(init).does_nothing();
    repo.write("login.hcl", "password = \"other\"\n");
    repo.run(init).fails("Backend configuration changed");
}

#[test]
fn ordinary_roots_start_no_engine() {
    let repo = Sandbox::stocked();
    repo.install_engine("terraform", "Terraform v1.15.0", "exit 1");
    let blocks = [
        ("s3", "bucket = \"b\"\nkey = \"k\"\nregion = \"eu-west-1\""),
        ("gcs", "bucket = \"b\""),
        (
            "azurerm",
            "storage_account_name = \"a\"\ncontainer_name = \"c\"\nkey = \"k\"",
        ),
        ("local", "path = \"elsewhere.tfstate\""),
    ];
    for (kind, body) in blocks {
        repo.write(
            &format!("{kind}/main.tf"),
            format!("terraform {{\nbackend \"{kind}\" {{\n{body}\n}}\n}}\n"),
        );
    }
    repo.ok("init -recursive").asks_nothing();
    for (kind, _) in blocks {
        assert!(
            repo.read(&format!("{kind}/{SAVED}"))
                .contains(&format!("\"type\": \"{kind}\""))
        );
    }
    assert_eq!(repo.engine_calls(), ["version"]);
}

#[test]
fn a_changed_backend_is_refused_until_reconfigure() {
    let repo = Sandbox::new();
    repo.write("main.tf", http_backend(&repo, "old"));
    repo.ok("init");
    let before = repo.read(SAVED);
    for changed in [String::new(), http_backend(&repo, "new")] {
        repo.write("main.tf", changed);
        repo.run("init -input=false").fails("-migrate-state");
        repo.ok("init -backend=false");
        assert_eq!(repo.read(SAVED), before);
    }
    repo.ok("init -reconfigure");
    assert_eq!(saved(&repo)["config"]["address"], repo.registry.url("new"));
}

#[test]
fn a_migration_is_handed_to_the_engine() {
    let repo = Sandbox::new();
    repo.write("main.tf", http_backend(&repo, "old"));
    repo.ok("init");
    repo.write("main.tf", http_backend(&repo, "new"));
    repo.run("init -force-copy").fails("The engine is needed");
    repo.install_engine(
        "terraform",
        "Terraform v1.15.0",
        "echo 'the state is locked' >&2; exit 1",
    );
    repo.run("init -force-copy -input=false")
        .fails("the state is locked");
    let call = repo.engine_calls().pop().unwrap();
    assert!(
        call.starts_with("init") && call.contains("-force-copy"),
        "{call}"
    );
}

#[test]
fn local_state_is_never_stranded() {
    let repo = Sandbox::stocked();
    repo.write("terraform.tfstate", state_with_alpha());
    repo.write("main.tf", http_backend(&repo, "state"));
    repo.run("init -input=false").fails("migrat");
    assert!(!repo.exists(SAVED));
    assert_eq!(repo.read("terraform.tfstate"), state_with_alpha());
}

#[test]
fn a_provider_that_only_the_state_names_is_installed() {
    let repo = Sandbox::stocked();
    repo.write("main.tf", hcl::registry_module("net", "1.0.0"));
    repo.ok("init");
    repo.write("terraform.tfstate", state_with_alpha());
    repo.ok("init");
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
}

fn backend(kind: &str, body: &str) -> String {
    format!("terraform {{\n  backend \"{kind}\" {{\n{body}\n  }}\n}}\n")
}

/// The commands that the engine ran, without their flags and without `version`.
fn engine_commands(repo: &Sandbox) -> Vec<String> {
    let command = |call: &String| {
        let words = call.split(' ').filter(|word| !word.starts_with('-'));
        Vec::from_iter(words).join(" ")
    };
    let mut commands = Vec::from_iter(repo.engine_calls().iter().map(command));
    commands.retain(|command| command != "version");
    commands
}

/// Its engine has only the default workspace, with a state that names `alpha`.
fn with_remote_state() -> Sandbox {
    let repo = Sandbox::stocked();
    let script = format!(
        "case $* in *' workspace list'*) echo '* default';; *' state pull'*) echo '{}';; esac",
        state_with_alpha()
    );
    repo.install_engine("terraform", "Terraform v1.15.0", &script);
    repo.write("backend.tf", backend("gcs", "bucket = \"b\""));
    repo
}

#[test]
fn another_type_is_saved_as_written_and_only_flags_need_the_engines_hash() {
    let repo = Sandbox::new();
    let log_hash = r#"echo 'built configuration with hash value 42' > "$TF_LOG_PATH"; exit 1"#;
    repo.install_engine("terraform", "Terraform v1.15.0", log_hash);
    repo.write("main.tf", backend("consul", "misspelt = \"kept\""));
    repo.ok("init");
    assert_eq!(saved(&repo)["config"], json!({"misspelt": "kept"}));
    assert!(engine_commands(&repo).is_empty());

    repo.remove(".terraform");
    repo.ok("init -backend-config=path=app");
    repo.ok("init -backend-config=path=app");
    assert_eq!(saved(&repo)["hash"], 42);
    assert_eq!(engine_commands(&repo), ["state list"]);
}

#[test]
fn a_block_that_tfinit_cannot_save_goes_to_the_engine_once_all_is_installed() {
    let cloud = "terraform {\n  cloud {\n    organization = \"acme\"\n  }\n}\n".to_owned();
    let nested = backend("kubernetes", "exec {\ncommand = \"login\"\n}");
    let function = backend("local", "path = yamldecode(\"state\")");
    for (engine, version, block) in [
        ("terraform", "Terraform v1.6.0", cloud),
        ("terraform", "Terraform v1.15.0", nested),
        ("tofu", "OpenTofu v1.11.5", function),
    ] {
        let repo = Sandbox::pinned();
        let program = Sandbox::provider_program("alpha", "1.0.0");
        let script = format!("test -f {LOCK_FILE} && test -f {MANIFEST} && test -f {program}");
        repo.install_engine(engine, version, &script);
        repo.write("backend.tf", &block);
        repo.ok("init -input=false");
        assert_eq!(engine_commands(&repo), ["init"], "{block}");
    }
}

#[test]
fn engines_that_may_prompt_run_one_at_a_time_with_the_users_flags() {
    let repo = Sandbox::new();
    let pause = find_program("sleep");
    let alone = format!(r#"mkdir "$HOME/busy" && {pause:?} 0.3 && rm -r "$HOME/busy""#);
    repo.install_engine("terraform", "Terraform v1.15.0", &alone);
    for root in ["a", "b", "c"] {
        repo.write(&format!("{root}/main.tf"), http_backend(&repo, root));
        repo.write(&format!("{root}/terraform.tfstate"), r#"{"version": 3}"#);
    }
    let flags = "-migrate-state -lock=false -lock-timeout=5s -ignore-remote-version";
    repo.ok(&format!("init -recursive {flags}"));
    assert_eq!(engine_commands(&repo), ["init"; 3]);
    let call = repo.engine_calls().pop().unwrap();
    assert!(flags.split(' ').all(|flag| call.contains(flag)), "{call}");
}

#[test]
fn the_engine_lists_the_workspaces_where_a_prefix_leaves_the_choice_open() {
    let repo = Sandbox::new();
    repo.install_engine("terraform", "Terraform v1.15.0", "echo '  prod'");
    let body = "organization = \"acme\"\nworkspaces {\nprefix = \"app-\"\n}";
    repo.write("main.tf", backend("remote", body));
    repo.ok("init -input=false");
    assert_eq!(engine_commands(&repo), ["workspace list"]);
    assert_eq!(repo.read(".terraform/environment"), "prod");
}

#[test]
fn tags_choose_a_cloud_workspace_if_just_one_has_them() {
    let root_among = |workspaces: &str| {
        let repo = Sandbox::new();
        let script = format!("printf '  %s\\n' {workspaces}");
        repo.install_engine("terraform", "Terraform v1.15.0", &script);
        let body = format!(
            "hostname = \"{HOST}\"\norganization = \"acme\"\nworkspaces {{\ntags = [\"app\"]\n}}"
        );
        repo.write(
            "main.tf",
            format!("terraform {{\ncloud {{\n{body}\n}}\n}}\n"),
        );
        repo
    };
    let repo = root_among("app-prod");
    repo.ok("init -input=false");
    assert_eq!(engine_commands(&repo), ["workspace list"]);
    assert_eq!(repo.read(".terraform/environment"), "app-prod");

    let repo = root_among("app-prod app-test");
    repo.run("init -input=false").fails("app-prod, app-test");
    repo.ok("init");
    assert_eq!(engine_commands(&repo).last().unwrap(), "init");
}

#[test]
fn a_provider_that_only_a_remote_state_names_is_found_by_checking_the_backend() {
    let repo = with_remote_state();
    repo.ok("init");
    assert!(!repo.exists(LOCK_FILE));
    repo.ok("init -check-backend");
    assert_eq!(engine_commands(&repo), ["workspace list", "state pull"]);
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
}

#[test]
fn an_unused_lock_entry_is_kept_until_the_remote_state_can_be_asked() {
    let repo = with_remote_state();
    repo.publish_provider("beta", "1.0.0");
    repo.write("main.tf", hcl::provider("beta", "1.0.0"));
    repo.ok("init");
    repo.remove("main.tf");
    let without_engine = repo.twin();
    for run in [repo.ok("init -offline"), without_engine.ok("init")] {
        run.says("Unused lock entries were kept");
    }
    assert_eq!(repo.locked("."), ["beta 1.0.0"]);
    assert_eq!(without_engine.locked("."), ["beta 1.0.0"]);

    repo.ok("init");
    assert_eq!(engine_commands(&repo), ["state pull"]);
    assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
}

#[test]
fn a_backend_that_cannot_be_asked_fails_a_root_only_where_its_answer_is_needed() {
    let repo = with_remote_state();
    repo.write("main.tf", hcl::provider("alpha", "1.0.0"));
    repo.ok("init");
    repo.remove("main.tf");
    let refuse = "echo 'no credentials' >&2; exit 1";
    repo.install_engine("terraform", "Terraform v1.15.0", refuse);
    for arguments in ["init", "init", "init -lockfile=readonly"] {
        repo.ok(arguments)
            .says("warning: Unused lock entries were kept")
            .says("acme/alpha")
            .says("no credentials");
        assert_eq!(repo.locked("."), ["alpha 1.0.0"]);
    }
    repo.run("init -check-backend")
        .fails("because -check-backend was given");
    let call = repo.tfinit("init").env("TF_WORKSPACE", "prod");
    call.run()
        .fails("because TF_WORKSPACE selects it")
        .says("no credentials");
}

#[test]
fn an_encrypted_state_goes_to_the_engine_for_an_unused_entry_only_if_the_backend_answers() {
    let repo = Sandbox::stocked();
    repo.install_engine("tofu", "OpenTofu v1.11.0", r#"[ -e "$HOME/logged-in" ]"#);
    repo.write("backend.tf", backend("gcs", "bucket = \"b\""));
    repo.write(
        "keys.tf",
        "terraform {\n  encryption {\n    state {}\n  }\n}\n",
    );
    repo.write("main.tf", hcl::provider("alpha", "1.0.0"));
    repo.ok("init");
    repo.remove("main.tf");
    repo.ok("init").says("Unused lock entries were kept");
    assert_eq!(engine_commands(&repo), ["workspace list"]);
    repo.write("../home/logged-in", "");
    repo.ok("init").says("read an encrypted state");
    assert_eq!(engine_commands(&repo).last().unwrap(), "init");
}
