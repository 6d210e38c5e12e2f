//! Linux and macOS.

pub mod children;
pub mod files;
pub mod pipes;
pub mod process;
