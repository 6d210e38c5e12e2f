//! Module packages from git, through the user's own `git` so that their configuration applies.
//!
//! Each fetch gets a throwaway repository. The store keeps the checked-out commit, and a repository
//! shared by all refs of a remote would make shallow fetches take turns.

mod address;
mod batch;
mod client;
mod clone_head;
mod command;
mod config;
mod error;
mod fault;
mod fingerprint;
mod history;
mod objects;
mod once_map;
mod pattern;
mod refs;
mod relative_paths;
mod remote;
mod repository;
mod revision;
mod runner;
mod settings;
mod settings_reader;
mod variables;

pub use self::address::GitSource;
pub use self::client::Git;
pub use self::clone_head::head_of_clone;
pub use self::command::local_command;
pub use self::error::GitError;
pub use self::refs::Refs;
pub use self::remote::Remote;
pub use self::revision::{RefsQuery, Revision};
pub use self::settings::GitSettings;
