//! Turns events and results into text, progress bars, JSON, explanations, traces and graphs.

mod annotations;
pub mod archive;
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
pub mod roots;
mod run_kind;
mod summary;
pub mod text;
pub mod trace;
pub mod usage;
mod wording;

pub use self::changes::{Tense, list_steps};
pub use self::output::{
    DataFile, Messages, Style, announce_wait, print_data, print_message, print_progress, set_style,
};
pub use self::run_kind::RunKind;
pub use self::wording::counted;
