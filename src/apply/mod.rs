//! From a root plan to steps, and taking them. This is the only code that writes in a root.
//!
//! `difference.rs` finds the steps, and `applier.rs` takes them under the root's lock.

mod applier;
mod change;
pub mod clean;
mod difference;
mod error;
pub mod from_module;
mod hand_over;
pub mod leftovers;
pub mod loans;
pub mod mirror_index;
mod modules;
mod placed_modules;
mod providers;
mod root_lock;
mod staging;
pub mod stamp;
mod step;

pub use self::applier::{Applied, Applier, confirm_only};
pub use self::change::Change;
pub use self::staging::Staging;
