//! Windows.

pub mod children;
pub mod files;
pub mod pipes;
pub mod process;
