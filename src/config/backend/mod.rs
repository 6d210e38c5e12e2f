//! Backend settings: which ones exist, their types, their hash and their saved form.
//!
//! An engine only trusts `.terraform/terraform.tfstate` if the hash in it is the one that it computes from
//! the block and its own schema, so a schema here is either exact for an engine version or absent.

mod error;
mod hash;
mod saved;
mod schema;
mod tables;
#[cfg(test)]
mod tests;

pub use self::error::SettingError;
pub use self::schema::Schema;

/// Whether the engine has a backend of this type at all. `cloud`, the type of a `cloud` block, counts.
pub fn is_known_type(kind: &str, tofu: bool) -> bool {
    const SHARED: &[&str] = &[
        "azurerm",
        "cloud",
        "consul",
        "cos",
        "gcs",
        "http",
        "inmem",
        "kubernetes",
        "local",
        "oss",
        "pg",
        "remote",
        "s3",
    ];
    SHARED.contains(&kind) || (kind == "oci" && !tofu)
}
