//! Turns events and results into text, progress bars, JSON, explanations, traces and graphs.

mod annotations;
mod causes;
mod changes;
pub mod cleaned;
pub mod diagnostics;
pub mod explain;
pub mod findings;
pub mod graph;
pub mod jobs;
pub mod json;
mod output;
mod progress;
mod summary;
pub mod text;
pub mod trace;
pub mod usage;
mod wording;

pub use self::changes::{Tense, list_steps};
pub use self::output::{
    DataFile, Messages, Style, announce_wait, print_data, print_message, print_progress, set_style,
};
pub use self::wording::counted;
