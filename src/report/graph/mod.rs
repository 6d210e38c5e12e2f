//! `tfinit graph`: roots, modules and providers, or a run's tasks, as DOT, Mermaid or JSON.

mod build;
mod render;

pub use self::build::{Dependencies, Graph};
pub use self::render::{Format, render};
