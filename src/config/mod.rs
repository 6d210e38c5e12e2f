//! What configuration means: modules and their overrides, variables, backends and the CLI configuration.

pub mod backend;
pub mod backend_block;
pub mod call_checks;
pub mod cli_config;
pub mod environment;
pub mod eval;
pub mod expression;
pub mod file_names;
pub mod load;
pub mod module;
pub mod root_values;
pub mod scope;
pub mod test_file;

use crate::model::diagnostic::Result;

/// The only way for this layer to read a root's files, so that each read can enter the root's stamp.
pub trait Files: Send + Sync {
    /// `path` is absolute or relative to the root. `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
}
