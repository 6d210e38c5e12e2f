//! Blocks of configuration that roots and modules are written with.

use crate::sample::registry::HOST;

pub const NAME_VARIABLE: &str = "variable \"name\" {\n  type = string\n}\n";

pub fn call(name: &str, source: &str) -> String {
    format!("\nmodule \"{name}\" {{\n  source = \"{source}\"\n\n  name = var.name\n}}\n")
}

pub fn registry_call(name: &str, module: &str, version: &str) -> String {
    format!(
        r#"
module "{name}" {{
  source  = "{HOST}/acme/{module}/cloud"
  version = "{version}"

  name = var.name
}}
"#
    )
}

/// A `terraform` block. Every source names the host, so that no engine turns to its public registry.
pub fn requirements(settings: &str, providers: &[(&str, &str)]) -> String {
    let entry = |(name, constraint): &(&str, &str)| {
        format!(
            "    {name} = {{\n      source  = \"{HOST}/acme/{name}\"\n      version = \"{constraint}\"\n    }}\n"
        )
    };
    let entries: String = providers.iter().map(entry).collect();
    format!("terraform {{\n{settings}  required_providers {{\n{entries}  }}\n}}\n")
}
