//! Bytes to values and back, for each file that tfinit reads or writes.

pub mod bazel;
pub mod docker_config;
pub mod export_index;
pub mod hcl1;
pub mod json;
pub mod lock_file;
pub mod manifest;
pub mod module_lock;
pub mod netrc;
pub mod outline;
pub mod record;
pub mod saved_backend;
pub mod sparse_marker;
pub mod state;
pub mod syntax_error;
