//! `tfinit.toml`: the settings of a whole repository. It is parsed and compiled once in a run.
//!
//! `schema/tfinit.schema.json` describes the same file for editors, and a test holds it to `parse.rs`.

mod engine_name;
mod error;
mod file;
mod parse;
mod patterns;
mod table;
mod template;
#[cfg(test)]
mod tests;

pub use self::engine_name::EngineName;
pub use self::file::{ChangeRules, NAME, Project};
pub use self::parse::parse;
