//! A fast, parallel, cached replacement for `terraform init` and `tofu init`.

pub mod config;
pub mod model;
