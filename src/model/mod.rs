//! The values that every other layer speaks in. Nothing here touches the disk or the network.

pub mod diagnostic;
pub mod digest;
pub mod engine;
pub mod file_error;
pub mod file_name;
pub mod host;
pub mod limits;
pub mod module_source;
pub mod module_version;
pub mod package_hash;
pub mod platform_names;
pub mod provider;
mod provider_prerelease;
pub mod provider_version;
pub mod redact;
mod secret_spans;
pub mod secret_url;
pub mod shared;
pub mod slash_path;
pub mod spelling;
pub mod sync;
pub mod task_kind;
pub mod url_path;
pub mod url_query;
pub mod value;
pub mod version_error;
