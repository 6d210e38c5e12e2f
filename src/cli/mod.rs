//! From arguments to a command, and from its outcome to an exit status.

mod commands;
mod completions;
mod dispatch;
mod execute;
mod flags;
mod help;
mod options;
mod quantities;
mod style;

pub use self::dispatch::run;
