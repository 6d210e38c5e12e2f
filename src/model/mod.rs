//! Plain data that every layer shares.

pub mod value;
