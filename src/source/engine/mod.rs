//! The `terraform` or `tofu` program: finding it, telling it from a wrapper, and asking it questions.

mod binary;
mod error;
mod finder;
mod identity;
pub mod scratch_root;

pub use self::binary::{Binary, ENGINE_IS_MEANT};
pub use self::error::EngineError;
pub use self::finder::{EngineFinder, NamedEngine};
pub use self::identity::{Engine, UnknownToRelease};
