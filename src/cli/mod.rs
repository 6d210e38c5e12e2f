//! From arguments to a command, and from its outcome to an exit status.

mod commands;
mod completions;
mod dispatch;
mod execute;
mod flag_groups;
mod flags;
mod help;
mod manual;
mod options;
mod quantities;
mod request;
mod style;

pub use self::dispatch::run;
