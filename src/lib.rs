//! A fast, parallel, cached replacement for `terraform init` and `tofu init`.

pub mod sample;
