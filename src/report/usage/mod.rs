//! `tfinit outdated` and `tfinit why`: what roots depend on, as tables and as JSON.

mod names;
pub mod outdated;
mod table;
pub mod why;

pub use self::names::{incomplete, unused};
