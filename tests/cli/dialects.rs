//! Fine points of the language, each as the engine in question has it.

use crate::support::*;

const SAVED: &str = ".terraform/terraform.tfstate";

fn opentofu() -> Sandbox {
    let repo = Sandbox::new();
    repo.install_engine("tofu", "OpenTofu v1.11.5", "exit 1");
    repo.write("engine.tofu", "");
    repo
}

/// A root whose one call has the source `var.folder`, declared with `arguments`.
fn call_by_variable(repo: &Sandbox, arguments: &str) {
    let variable = format!("variable \"folder\" {{\n  default = \"./m\"\n{arguments}\n}}\n");
    repo.write("main.tf", variable + &hcl::module("m", "${var.folder}"));
    repo.write("m/main.tf", "");
}

fn local_backend(body: &str) -> String {
    format!("terraform {{\n  backend \"local\" {{\n{body}\n  }}\n}}\n")
}

#[test]
fn null_stands_for_the_default_of_a_variable_that_is_not_nullable() {
    let repo = Sandbox::new();
    repo.write("terraform.tfvars", "folder = null\n");
    call_by_variable(&repo, "const = true");
    repo.run("init").fails("Invalid module source");

    call_by_variable(&repo, "const = true\nnullable = false");
    repo.ok("init");
    assert_eq!(repo.modules(".")["m"]["Dir"], "m");
}

#[test]
fn an_override_may_make_a_variable_public() {
    let repo = opentofu();
    call_by_variable(&repo, "sensitive = true");
    repo.run("init").fails("var.folder");

    repo.write(
        "override.tf",
        "variable \"folder\" {\n  sensitive = false\n}\n",
    );
    repo.ok("init");
    assert_eq!(repo.modules(".")["m"]["Dir"], "m");
}

#[test]
fn a_call_may_ignore_nested_deprecations() {
    let repo = Sandbox::new();
    repo.write(
        "main.tf",
        "module \"m\" {\n  source = \"./m\"\n  ignore_nested_deprecations = true\n}\n",
    );
    repo.write("m/main.tf", "");
    repo.ok("init");
    assert_eq!(repo.modules(".")["m"]["Dir"], "m");
}

#[test]
fn only_terraform_checks_values_that_nothing_needs() {
    for value in ["word", "var.other", "upper(\"a\")"] {
        let [terraform, opentofu] = [Sandbox::new(), opentofu()].map(|repo| {
            repo.write("main.tf", "variable \"unused\" {}\n");
            repo.write("terraform.tfvars", format!("unused = {value}\n"));
            repo.run("init")
        });
        terraform.fails("The value of \"unused\"");
        opentofu.ok();
    }
}

#[test]
fn terraforms_backend_settings_cannot_call_functions() {
    let repo = Sandbox::new();
    let setting = "path = lower(\"A\")\n";
    repo.write("main.tf", local_backend(setting));
    repo.run("init").fails("lower() cannot be used here");

    repo.write("main.tf", local_backend(""));
    repo.write("settings.hcl", setting);
    repo.run("init -backend-config=settings.hcl")
        .fails("not a constant");
    assert!(!repo.exists(SAVED));
}

#[test]
fn opentofus_backend_files_may_use_variables_and_functions() {
    let repo = opentofu();
    repo.write("main.tf", local_backend("") + "variable \"stage\" {}\n");
    repo.write("settings.hcl", "path = \"${lower(var.stage)}.tfstate\"\n");
    repo.ok("init -backend-config=settings.hcl -var=stage=Prod");
    assert!(repo.read(SAVED).contains("\"prod.tfstate\""));
}

#[test]
fn only_terraform_refuses_the_remote_state_of_its_early_releases() {
    let legacy = r#"{"version": 3, "remote": {"type": "http"}, "modules": []}"#;
    let repos = [Sandbox::new(), opentofu()];
    for repo in &repos {
        repo.write("main.tf", local_backend(""));
        repo.write(SAVED, legacy);
    }
    let [terraform, opentofu] = repos;
    terraform.run("init").fails("Terraform 0.9");
    assert_eq!(terraform.read(SAVED), legacy);
    opentofu.ok("init");
}

#[test]
fn a_saved_backend_that_stays_in_use_must_be_of_a_known_type() {
    let repo = opentofu();
    repo.write(
        SAVED,
        r#"{"version": 3, "backend": {"type": "floppy", "config": {}}}"#,
    );
    repo.run("init -backend=false").fails("floppy");
}

#[test]
fn what_tfinit_cannot_evaluate_is_named_and_never_guessed_or_asked_for() {
    let repo = opentofu();
    repo.write("m/main.tf", "");
    let values = "variable \"unset\" {}\nlocals {\n  mixed = [\"./m\", timestamp()]\n}\n";
    repo.write("values.tf", values);
    for (expression, message) in [
        ("cidrsubnet(\"a\", 1, 1)", "does not implement cidrsubnet"),
        ("fileset(\".\", \"m\")", "does not implement fileset"),
        ("local.mixed[0]", "is not known during init"),
        ("var.unset", "var.unset has no value"),
    ] {
        repo.call_module(&format!("${{{expression}}}"));
        repo.tfinit("init").input("./m\n").run().fails(message);
    }
}

#[test]
fn a_set_in_a_variable_is_iterated_like_a_sorted_list() {
    let repo = opentofu();
    repo.write("0a1b/main.tf", "");
    let set = "variable \"names\" {\n  type = set(string)\n  default = [\"b\", \"a\"]\n}\n";
    repo.write("values.tf", set);
    repo.call_module("./%{for key, name in var.names}${key}${name}%{endfor}");
    repo.ok("init");
    assert_eq!(repo.modules(".")["m"]["Dir"], "0a1b");
}

#[test]
fn a_byte_that_is_not_utf8_is_no_letter_of_a_name() {
    let repo = Sandbox::new();
    repo.write("main.tf", b"locals {\n  caf\xe9 = 1\n}\n");
    repo.run("init").fails("not UTF-8");
}
