//! What configuration means: modules and their overrides, variables, backends and the CLI configuration.

mod argument;
pub mod backend;
pub mod backend_block;
pub mod call_checks;
pub mod cli_config;
pub mod deep_listing;
pub mod environment;
mod error;
pub mod eval;
pub mod expression;
mod file_expressions;
pub mod file_names;
pub mod file_uses;
mod files;
mod grammar;
pub mod lines;
pub mod load;
pub mod module;
mod path_read;
pub mod project;
pub mod reuse;
pub mod root_values;
pub mod scope;
pub mod settings_file;
pub mod test_file;

pub use self::error::{ConfigError, ConfigFault};
pub use self::files::Files;
