//! Work grows linearly with a configuration. Each of these would pass the cap on processor time if it were quadratic.

use crate::support::*;

const ENTRIES: usize = 20_000;
const CALLS: usize = 1_000;

fn repeated(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// Every key has the value `leaf`.
fn native_map(leaf: &str) -> String {
    let entries = repeated(ENTRIES, |index| format!("  key{index} = \"{leaf}\"\n"));
    format!("{{\n{entries}}}")
}

fn json_map() -> serde_json::Value {
    let entries = (0..ENTRIES).map(|index| (format!("key{index}"), "./leaf"));
    entries.collect()
}

/// Calls whose sources are `source`, with a key in the place of `KEY`.
fn calls(source: &str) -> String {
    repeated(CALLS, |index| {
        let source = source.replace("KEY", &format!("key{index}"));
        format!("module \"m{index}\" {{\n  source = {source}\n}}\n")
    })
}

const SOURCES: &str = "variable \"sources\" {\n  type = map(string)\n  const = true\n}\n";

#[track_caller]
fn initialises(repo: &Sandbox, leaves: usize) {
    repo.write("leaf/main.tf", "");
    repo.limited("-t 15", "init").run().ok();
    let modules = repo.modules(".");
    let found = modules.values().filter(|record| record["Dir"] == "leaf");
    assert_eq!(found.count(), leaves);
}

#[test]
fn many_const_variables() {
    let repo = Sandbox::new();
    let variables = repeated(ENTRIES / 4, |index| {
        format!(
            "variable \"v{index}\" {{\n  type = string\n  const = true\n  validation {{\n    \
             condition = var.v{index} != \"\"\n    error_message = \"Empty.\"\n  }}\n}}\n"
        )
    });
    let values = repeated(ENTRIES / 4, |index| format!("v{index} = \"./leaf\"\n"));
    repo.write("main.tf", variables + &hcl::module("m", "${var.v0}"));
    repo.write("terraform.tfvars", values);
    initialises(&repo, 1);
}

#[test]
fn many_sources_from_a_chain_of_locals() {
    let repo = Sandbox::new();
    let locals = format!(
        "locals {{\n  written = tomap({})\n  \
         copied = {{ for key in keys(local.written) : key => local.written[key] }}\n  \
         all = {{ sources = local.copied }}\n}}\n",
        native_map("./leaf")
    );
    repo.write("main.tf", locals + &calls("local.all.sources[\"KEY\"]"));
    initialises(&repo, CALLS);
}

#[test]
fn many_sources_from_a_variable_file() {
    let repo = Sandbox::new();
    let map = native_map("./leaf");
    repo.write("terraform.tfvars", format!("sources = {map}\n"));
    repo.write("variables.tf", SOURCES);
    repo.write("main.tf", calls("lookup(var.sources, \"KEY\")"));
    initialises(&repo, CALLS);
}

#[test]
fn many_sources_from_json_syntax() {
    let repo = Sandbox::new();
    let locals = serde_json::json!({ "locals": { "sources": json_map() } });
    repo.write("locals.tf.json", locals.to_string());
    repo.write("main.tf", calls("try(local.sources.KEY, \"./other\")"));
    initialises(&repo, CALLS);
}

#[test]
fn one_map_passed_to_many_calls() {
    let repo = Sandbox::new();
    let calls = calls("\"./middle\"\n  sources = local.sources");
    let map = native_map("../leaf");
    repo.write(
        "main.tf",
        format!("locals {{\n  sources = {map}\n}}\n{calls}"),
    );
    repo.write("middle/variables.tf", SOURCES);
    repo.write("middle/main.tf", hcl::module("m", "${var.sources.key0}"));
    initialises(&repo, CALLS);
}

#[test]
fn many_calls_of_a_module_with_large_maps() {
    let repo = Sandbox::new();
    let map = native_map("../leaf");
    repo.write("main.tf", calls("\"./middle\""));
    repo.write(
        "middle/main.tf",
        format!(
            "locals {{\n  sources = {map}\n}}\n\
             variable \"sources\" {{\n  type = map(string)\n  const = true\n  default = {map}\n}}\n{}{}",
            hcl::module("local", "${local.sources.key0}"),
            hcl::module("default", "${var.sources.key0}")
        ),
    );
    initialises(&repo, 2 * CALLS);
}

/// Only what refers to nothing may be shared between the calls of a module.
#[test]
fn each_call_of_a_module_has_its_own_values() {
    let repo = Sandbox::new();
    let call = |name| {
        format!(
            "module \"{name}\" {{\n  source = \"./middle\"\n  sources = {{ key = \"../{name}\" }}\n}}\n"
        )
    };
    repo.write("main.tf", call("first") + &call("second"));
    repo.write("middle/variables.tf", SOURCES);
    repo.write(
        "middle/locals.tf",
        "locals {\n  source = try(var.sources.key, \"../none\")\n}\n",
    );
    repo.write("middle/main.tf", hcl::module("m", "${local.source}"));
    repo.write("first/main.tf", "");
    repo.write("second/main.tf", "");
    repo.ok("init");

    let modules = repo.modules(".");
    assert_eq!(modules["first.m"]["Dir"], "first");
    assert_eq!(modules["second.m"]["Dir"], "second");
}
