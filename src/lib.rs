//! A fast, parallel, cached replacement for `terraform init` and `tofu init`.

pub mod command {
    pub mod bench;
}
pub mod sample;
