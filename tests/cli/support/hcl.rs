//! Pieces of configuration. Short names stand for addresses under `acme` in the sandbox's registry.

use super::HOST;

pub fn provider(name: &str, constraint: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    {name} = {{ source = \"{HOST}/acme/{name}\", version = \"{constraint}\" }}\n  }}\n}}\n"
    )
}

pub fn registry_module(name: &str, constraint: &str) -> String {
    format!(
        "module \"{name}\" {{\n  source  = \"{HOST}/acme/{name}/any\"\n  version = \"{constraint}\"\n}}\n"
    )
}

pub fn module(name: &str, source: &str) -> String {
    format!("module \"{name}\" {{\n  source = \"{source}\"\n}}\n")
}

/// The module `net` and the provider `alpha`, both at exactly 1.0.0.
pub fn pinned_root() -> String {
    registry_module("net", "1.0.0") + &provider("alpha", "1.0.0")
}

/// The module `net` and the provider `alpha`, at any version.
pub fn floating_root() -> String {
    registry_module("net", ">= 1.0.0") + &provider("alpha", ">= 1.0.0")
}

/// A module whose `main.tf` is one comment, which [`super::Sandbox::mark`] reads back.
pub fn marked(mark: &str) -> [(&'static str, String); 1] {
    [("main.tf", format!("# {mark}\n"))]
}

/// CLI configuration with these installation methods.
pub fn installation(methods: &str) -> String {
    format!("provider_installation {{\n{methods}\n}}\n")
}
