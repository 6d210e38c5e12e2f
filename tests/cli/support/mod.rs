//! What the end-to-end tests share: a sandbox to run tfinit in, and ways to look at what it did.

pub mod files;
pub mod git_host;
pub mod hcl;
pub mod oci;
mod process;
mod run;
mod sandbox;
pub mod scripted;
pub mod servers;
pub mod socks;
pub mod tls;

pub use process::{Call, Running, wait_until};
pub use run::Run;
pub use sandbox::{LOCK_FILE, MANIFEST, STAMP, Sandbox, find_program};
pub use tfinit::internals::sample::*;
