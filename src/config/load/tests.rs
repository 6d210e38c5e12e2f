//! Summaries of small modules.

use super::*;
use crate::model::digest::Digest;
use crate::model::engine::Flavor;

fn module(files: &[(&str, &str)]) -> Module {
    let files: Vec<_> = files
        .iter()
        .map(|(name, text)| (*name, text.as_bytes()))
        .collect();
    load(&files, Grammar::of(Flavor::Terraform))
}

fn required(module: &Module) -> Vec<String> {
    module
        .requirements
        .iter()
        .map(|(address, required)| format!("{} {}", address.short(), required.constraints))
        .collect()
}

#[test]
fn comments_and_resource_bodies_leave_the_summary_equal() {
    let before = module(&[("main.tf", "resource \"a_b\" \"c\" {\n  size = 1\n}\n")]);
    let after = module(&[(
        "main.tf",
        "# why\n\nresource \"a_b\" \"c\" {\n  size = 22\n}\n",
    )]);
    assert_eq!(Digest::of_value(&before), Digest::of_value(&after));
}

#[test]
fn an_override_replaces_an_entry_whole_and_a_resources_provider() {
    let base = "terraform {\n required_providers {\n a = { source = \"x/a\", version = \"1\" }\n }\n}\nresource \"b_c\" \"d\" {}\n";
    let over = "terraform {\n required_providers {\n a = \">= 2\"\n }\n}\nresource \"b_c\" \"d\" { provider = e.f }\n";
    assert_eq!(
        required(&module(&[("main.tf", base)])),
        ["hashicorp/b ", "x/a 1.0.0"]
    );
    assert_eq!(
        required(&module(&[("main.tf", base), ("override.tf", over)])),
        ["hashicorp/a >= 2.0.0", "hashicorp/e "]
    );
}

#[test]
fn a_summary_holds_no_secret() {
    let text = "module \"m\" {\n source = \"https://me:hunter2@h.test/m.zip\"\n pw = \"hunter2\"\n}\n\
        variable \"v\" { default = \"hunter2\" }\nlocals { l = \"hunter2\" }\n\
        terraform {\n backend \"http\" { password = \"hunter2\" }\n}\n";
    let summary = module(&[("main.tf", text)]);
    assert!(!summary.has_errors() && !format!("{summary:?}").contains("hunter2"));
}

#[test]
fn errors_have_their_line() {
    for (text, summary) in [
        ("\nmodule \"a.b\" { source = \"./x\" }", "Invalid name"),
        ("\nmodule \"a\" {}", "Missing module source"),
        (
            "locals { a = 1 }\nlocals { a = 2 }",
            "Duplicate declaration",
        ),
        ("\nlist \"a\" \"b\" {}", "Unsupported configuration"),
        (
            "\nterraform { required_version = \">= 1.0.0-beta\" }",
            "Invalid version constraint",
        ),
    ] {
        let error = module(&[("main.tf", text)]).diagnostics.remove(0);
        assert_eq!((&*error.summary, error.place.unwrap().line), (summary, 2));
    }
}

#[test]
fn only_terraform_refuses_a_nested_block_in_a_call() {
    let source = b"module \"a\" {\n source = \"./a\"\n retention {}\n}\n";
    let has_errors = |flavor| load(&[("main.tf", source)], Grammar::of(flavor)).has_errors();
    assert!(has_errors(Flavor::Terraform));
    assert!(!has_errors(Flavor::OpenTofu));
}

#[test]
fn only_opentofu_needs_a_provider_for_every_import() {
    let native = br#"
        import { to = module.a[0].module.b["c"].first_box.x[each.key] }
        import { to = second_box.x }
        resource "second_box" "x" { provider = third }
    "#;
    let json = br#"{"import": {"to": "fourth_box.x[\"${each.key}\"]"}}"#;
    let providers = |flavor| {
        let grammar = Grammar::of(flavor);
        let module = load(&[("main.tf", native), ("more.tf.json", json)], grammar);
        let names = module.requirements.into_keys().map(|address| address.name);
        names.collect::<Vec<_>>()
    };
    assert_eq!(providers(Flavor::Terraform), ["fourth", "third"]);
    assert_eq!(
        providers(Flavor::OpenTofu),
        ["first", "fourth", "second", "third"]
    );
}
