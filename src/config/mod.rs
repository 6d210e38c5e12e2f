//! What a configuration means.

pub mod eval;
