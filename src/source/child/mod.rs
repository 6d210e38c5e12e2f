//! Runs git and its kin so that they neither hang for ever nor outlive tfinit, and the user's own commands,
//! which may do both.

mod capture;
mod children;
mod error;
mod job;
mod output;
mod private_folder;
mod terminal;
pub mod time_limits;

pub use self::children::Children;
pub use self::error::ChildError;
pub use self::job::{Ended, Job, Streams};
pub use self::output::Output;
pub use self::private_folder::sweep_private_folders;
