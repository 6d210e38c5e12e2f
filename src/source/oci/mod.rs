//! OCI registries, which hold OpenTofu's modules and mirrored providers.

mod artifact;
mod challenge;
mod client;
mod credentials;
mod error;
mod helper;
mod layer;
mod session;
mod tags;

pub use self::client::OciClient;
pub use self::error::OciError;
pub use self::layer::Layer;
pub use self::session::OciSessions;
