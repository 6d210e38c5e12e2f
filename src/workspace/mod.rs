//! A run over many roots: finding and selecting them, skipping those with a fresh stamp, and driving the rest.
//!
//! What is done in a root is a command's business. It implements [`RootCommand`].

mod candidate;
mod changed;
mod classify;
mod command;
mod data_folders;
mod driver;
mod error;
mod event;
mod explanation;
mod folder_walk;
mod freshness;
mod hints;
pub mod jobs;
mod links;
pub mod location;
mod project_file;
mod run;
pub mod selection;
pub mod shared_state;
mod survey;

pub use self::command::{Attempt, RootCommand, RootJob, StampUse};
pub use self::event::{Event, RootReport, Status};
pub use self::explanation::{ListedRoot, ReachingChange, RootReason, Route};
pub use self::project_file::ProjectFile;
pub use self::run::{Activity, Run, Workspace};
