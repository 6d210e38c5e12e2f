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
