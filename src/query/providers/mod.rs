//! From a provider's address to a verified package in the store.

mod folder;
mod locked;
mod oci;
mod offer;
mod release;
mod server;
mod versions;
mod zip;
mod zip_file;

pub use self::folder::ImportFolder;
pub use self::locked::LockedRelease;
pub use self::oci::{FindLayer, OciMirror};
pub use self::release::{ProviderRelease, ReleaseKey, VerifiedRelease};
pub use self::server::Server;
pub use self::versions::{ProviderVersions, RegistryNotices, SelectProvider, VersionChoice};
pub use self::zip::{ProviderZip, Unzipped, ZipOrigin};
pub use self::zip_file::{MirrorZip, Mirrored, ZipHash};
