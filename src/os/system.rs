//! Which system this is, and whose word on a certificate it takes.

use std::sync::Arc;

use rustls::client::danger::ServerCertVerifier;
use rustls::crypto::CryptoProvider;

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    /// Linux, and any other Unix that keeps its files as Linux does.
    Linux,
    MacOs,
    Windows,
}

pub const IS_WINDOWS: bool = cfg!(windows);

pub const SYSTEM: System = if IS_WINDOWS {
    System::Windows
} else if cfg!(target_os = "macos") {
    System::MacOs
} else {
    System::Linux
};

/// The verifier of a system that keeps its authorities in a store, and not in files.
#[cfg(any(windows, target_os = "macos"))]
pub fn system_verifier(provider: Arc<CryptoProvider>) -> Option<Box<dyn ServerCertVerifier>> {
    let verifier = rustls_platform_verifier::Verifier::new(provider).ok()?;
    Some(Box::new(verifier))
}

#[cfg(not(any(windows, target_os = "macos")))]
pub fn system_verifier(_: Arc<CryptoProvider>) -> Option<Box<dyn ServerCertVerifier>> {
    None
}
