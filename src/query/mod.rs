//! The questions that planning asks. Each is answered once for all roots, and some are remembered.
//!
//! A query declares its kind, its inputs and how long its answer holds. `scheduler::Query` has the contract.

pub mod cli_configs;
pub mod engine;
mod error;
pub mod file_digest;
pub mod imported;
mod means;
pub mod modules;
pub mod parse;
pub mod providers;
pub mod registry;
pub mod state;
pub mod without_case;

pub use self::error::{ModuleFetchError, QueryError};
pub use self::means::{Context, Means, MeansSetup, Transfer};
