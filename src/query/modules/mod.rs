//! From a module's source to its package in the store.
//!
//! `package.rs` is the query that every kind of source shares, and `address.rs` picks the kind.

mod address;
mod archive;
mod bucket;
mod commit;
mod direct;
mod git;
mod identified;
mod indirection;
mod locked;
mod mercurial;
mod oci;
mod package;
mod pin;
mod registry;
pub mod subdir;
mod tags;
mod unpack;

pub use self::address::{Route, fetch, is_immutable};
pub use self::commit::TagTarget;
pub use self::git::clone_settings;
pub use self::identified::{Identified, PackageOrigin, Traced, hash_of, trace_newest};
pub use self::locked::{AtHand, LockedPackage};
pub use self::oci::{OciVersionTags, ResolveOciTag};
pub use self::package::{ModuleContent, StoredPackage};
pub use self::registry::{ModuleVersions, SelectModule};
pub use self::tags::version_tags;
pub use self::unpack::unpack;
