//! Where packages come from: registries, mirrors, git, archives and object stores. Every call here blocks.

pub mod archive;
pub mod checksums;
pub mod child;
pub mod credentials;
pub mod engine;
pub mod export_archive;
pub mod filesystem_mirror;
pub mod git;
pub mod http;
pub mod indirection;
pub mod mercurial;
pub mod module_registry;
pub mod network_mirror;
pub mod object_store;
pub mod oci;
pub mod provider_registry;
pub mod registry;
pub mod registry_packages;
pub mod remote_cache;
pub mod retry;
pub mod signature;
pub mod slots;
