//! Puts stored packages into roots. Nothing placed points back into the cache.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod copier;
mod in_place;
mod module;
mod provider;
mod tree;

pub use self::in_place::{add_missing, is_module_copy, update_module};
pub use self::module::{Placement, place_module};
pub use self::provider::ProviderPlacer;
