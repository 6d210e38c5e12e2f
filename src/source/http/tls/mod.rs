//! TLS that accepts the servers that Go's accepts, with rustls and ring.

mod algorithms;
mod certificate;
mod connector;
mod fault;
mod trust;
mod verifier;

pub(super) use self::connector::{TlsConnector, client_config};
pub use self::fault::TlsFault;
pub use self::trust::CaBundle;
pub(super) use self::trust::Trust;
