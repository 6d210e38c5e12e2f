//! What a run is told. Planning reads it through a root's reader, and no query can reach it.

mod data_dir;
mod flags;
mod run_settings;

pub use self::data_dir::DataDir;
pub use self::flags::{BackendAccess, RootFlags, RunOptions, Upgrade};
pub use self::run_settings::{Settings, SettingsSetup, Variable};
