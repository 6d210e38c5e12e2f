//! What a configuration means.

pub mod backend;
pub mod eval;
