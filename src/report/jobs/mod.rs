//! `tfinit run`: each root's output, whole and under its name, and then a summary.

mod json;
mod report;
mod tally;
mod text;

pub use self::report::JobsReport;
