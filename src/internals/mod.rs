//! What this package's tests, benches and fuzz targets reach for. None of it is a stable interface.

pub mod check;
pub mod workload;

pub mod sample {
    pub use crate::sample::*;
}
