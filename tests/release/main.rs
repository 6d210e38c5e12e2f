//! The release script, and all that installs from its archives.
//!
//! The script packs the test build of tfinit. It needs `python3`, `bash`, `curl`, `tar` and `groff` on `PATH`.

#![cfg(target_os = "linux")]

mod action;
mod archive;
mod packed;
#[allow(
    dead_code,
    unused_imports,
    reason = "it is written for the larger suite"
)]
#[path = "../cli/support/mod.rs"]
mod support;
