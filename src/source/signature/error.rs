//! Why a signature vouches for nothing.

use std::sync::Arc;

use crate::model::diagnostic::{Diagnose, Diagnostic};

#[derive(Clone, Debug, thiserror::Error)]
pub enum SignatureError {
    #[error("The registry lists no signing key for this release.")]
    NoKeys,
    #[error("No readable key has signed the checksum file, and one key is not in ASCII armor.")]
    InvalidArmor,
    #[error("No readable key has signed the checksum file, and one key cannot be read: {0}.")]
    UnreadableKey(Arc<pgp::errors::Error>),
    #[error("The signature or its key has expired.")]
    Expired,
    #[error("The key that signed the checksum file has been revoked.")]
    Revoked,
    #[error("The key's trust signature is not from HashiCorp's partner key.")]
    UnknownTrustSignature,
    #[error("The checksum file is not signed by any key that the registry lists.")]
    NotSigned,
}

impl Diagnose for SignatureError {
    fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error("Invalid provider signature", self)
            .hint("run again; if it stays so, do not use this release and tell its publisher")
    }
}
