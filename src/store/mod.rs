//! The cache folder, the packages in it, and how they reach a root. `docs/cache.md` has the layout.

pub mod builder;
mod cache;
pub mod case;
pub mod disk;
mod entry;
mod entry_name;
pub mod error;
#[cfg(feature = "internals")]
mod faults;
pub mod folder_identity;
mod in_use;
mod index;
pub mod intake;
mod layout;
pub mod location;
pub mod lock;
pub mod lookup;
pub mod maintenance;
mod namesakes;
pub mod observation;
mod pack;
pub mod package;
pub mod placement;
pub mod portion;
mod run_folder;
mod scratch;
mod session;
pub mod space;
pub mod stream;

pub use self::cache::Cache;
pub use self::layout::Bucket;
pub use self::run_folder::{Purpose, RunFolder};
pub use self::scratch::Scratch;
pub use self::session::STAGING_PREFIX;
