//! End-to-end tests: the real binary in a cleared environment, against real HTTP and git on loopback.
//!
//! The sandbox is built from links, shell scripts and signals, so the suite is for Unix.

#![cfg(unix)]

mod air_gap;
mod backends;
mod bench;
mod busy_machine;
mod cache;
mod changes;
mod check;
mod clean;
mod command_line;
mod company_network;
mod concurrency;
mod crashes;
mod diagnostics;
mod dialects;
mod engine_versions;
mod engines;
mod formats;
mod git_servers;
mod git_settings;
mod git_sources;
mod histories;
mod incremental;
mod limits;
mod messages;
mod module_lock;
mod module_sources;
mod network;
mod oci;
mod oci_credentials;
mod output;
mod plans;
mod project_file;
mod project_platforms;
mod prompts;
mod providers;
mod registries;
mod remote_cache;
mod root_choice;
mod roots;
mod run;
mod s3;
mod scale;
mod secrets;
mod sparse;
mod stand_in;
mod states;
mod support;
mod untrusted;
mod usage;
