//! Decides what a root should hold, from its files and the answers to queries. Nothing here writes in a root.
//!
//! `planner.rs` runs the stages, `root_plan.rs` is their result, and `reader/` is their only way to a root.

pub mod backend;
pub mod check;
pub mod engine;
pub mod from_module;
mod in_use;
mod inputs;
mod lock_file;
pub mod modules;
mod planner;
mod problem;
mod provider_stage;
pub mod providers;
pub mod reader;
mod root;
mod root_plan;
pub mod settings;
mod unknown_engine;
pub mod usage;
mod warning;

pub use self::in_use::InUse;
pub use self::planner::Planner;
pub use self::problem::{Problems, RootError};
pub use self::root::Root;
pub use self::root_plan::RootPlan;
pub use self::warning::Warning;
