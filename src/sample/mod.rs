//! The embedded loopback registry and the generated monorepo behind `demo`, `bench` and the tests.
//!
//! It imports only `model/sync.rs` from the rest of the crate, so a mistake in tfinit's reading of a
//! protocol cannot be mirrored by the server that tests it.

#![cfg_attr(
    not(feature = "internals"),
    allow(
        dead_code,
        unused_imports,
        reason = "faults, the request log and some ways to publish serve only tests"
    )
)]

mod catalog;
pub(crate) mod files;
mod git;
mod monorepo;
mod publish;
mod registry;
mod server;
mod signing;
#[cfg(test)]
mod tests;

pub use monorepo::{Monorepo, MonorepoOptions};
pub use publish::archive::{tar_gz_of, zip_of};
pub use publish::module::Delivery;
pub use publish::release::{ProviderOptions, ProviderPackage, Signer, this_platform};
pub use publish::repository::CommitOptions;
pub use registry::{HOST, Registry};
pub use server::fault::Fault;
pub use server::traffic::Request;
