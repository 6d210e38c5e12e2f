//! Turns events and results into text, progress bars, JSON, explanations, traces and graphs.

mod changes;
pub mod diagnostics;
pub mod explain;
pub mod graph;
pub mod json;
mod output;
mod progress;
mod summary;
pub mod text;
pub mod trace;
mod wording;

pub use self::changes::{Tense, list_steps};
pub use self::output::{announce_wait, print_data, print_message};
pub use self::wording::counted;
