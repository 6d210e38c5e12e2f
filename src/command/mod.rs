//! One file for each command. Those about roots plan them, and then read or apply the plans.

pub mod bench;
pub mod cache;
pub mod cache_export;
pub mod cache_import;
pub mod cache_key;
pub mod check;
pub mod clean;
pub mod demo;
mod exit;
pub mod get;
pub mod graph;
pub mod init;
mod invocation;
pub mod modules_lock;
pub mod outdated;
pub mod providers_lock;
pub mod providers_mirror;
mod reading;
mod reporting;
pub mod roots;
pub mod run;
pub mod stand_in;
mod unused_upgrades;
mod usage;
pub mod why;

pub use self::exit::Exit;
pub use self::invocation::{Invocation, RunRequest};
pub use self::reporting::Output;
