//! Plans a root's providers: their versions, their lock entries, and the packages that must be placed.

mod entry;
mod error;
mod export;
mod imported;
mod installed;
mod locked_layer;
mod mirror;
mod mismatch;
mod need;
mod obtain;
pub(super) mod offered;
mod planned;
mod platforms;
mod plugin_cache;
mod prefetch;
mod project_platforms;
mod release;
mod resolve;
mod sources;
mod takeover;
mod version;

pub use self::error::ProviderError;
pub use self::export::ProviderToExport;
pub(super) use self::export::providers_to_export;
pub use self::mirror::MirrorRequest;
pub(super) use self::mirror::zips_to_mirror;
pub(super) use self::need::{Need, NeededBy, Needs};
pub use self::planned::{PlannedProvider, ProviderContent, ProviderPackage};
pub use self::platforms::LockRequest;
pub(super) use self::platforms::{lock_platforms, lock_platforms_of_entries};
pub(super) use self::prefetch::prefetch;
pub(super) use self::project_platforms::ProjectPlatforms;
pub(super) use self::resolve::resolve_all;
pub(super) use self::takeover::{predecessor, successor};
pub(super) use self::version::select_all;
