//! What the registry and mirror protocols share: service discovery, tokens and errors.

mod discovery;
mod error;
mod location;

pub use self::discovery::Registry;
pub(super) use self::discovery::request_with_token;
pub use self::error::{RegistryError, ReplyFault};
pub(super) use self::location::require_remote;
