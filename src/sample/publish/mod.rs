//! Turns providers, modules, archives and commits into the replies that a registry would give.

pub mod archive;
pub mod module;
pub mod payload;
mod provider;
pub mod release;
pub mod repository;
