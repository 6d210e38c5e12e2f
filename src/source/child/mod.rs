//! Runs git and its kin so that they neither hang for ever nor outlive tfinit.

mod children;
mod error;
mod guardian;
mod output;
mod pipes;
mod private_folder;
mod terminal;
pub mod time_limits;

pub use self::children::Children;
pub use self::error::ChildError;
pub use self::output::Output;
pub use self::private_folder::sweep_private_folders;
