//! The label that says who signed a package.

use std::fmt;

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::types::KeyDetails;
use serde::{Deserialize, Serialize};

use super::armor;
use super::error::SignatureError;

const HASHICORP: &str = "C874011F0AB405110D02105534365D9472D7468F";
const HASHICORP_PARTNERS: &str = "51890657C5ACDB4B823086567D72D4268E4660FC";

/// Who vouches for a package. It is shown, and decides nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Signer {
    HashiCorp,
    /// With the key's id.
    Partner(String),
    Author(String),
    Nobody,
    /// Only the root's own lock file.
    LockFile,
}

impl Signer {
    /// `trust_signature` is what the registry lists beside the key, if anything.
    pub(super) fn of(key: &SignedPublicKey, trust_signature: &str) -> Result<Self, SignatureError> {
        let fingerprint = hex::encode_upper(key.fingerprint().as_bytes());
        if fingerprint == HASHICORP {
            Ok(Self::HashiCorp)
        } else if trust_signature.is_empty() {
            Ok(Self::Author(key_id(&fingerprint)))
        } else if issuers(trust_signature).any(|issuer| HASHICORP_PARTNERS.ends_with(&issuer)) {
            Ok(Self::Partner(key_id(&fingerprint)))
        } else {
            Err(SignatureError::UnknownTrustSignature)
        }
    }

    /// For an engine without signer classes.
    pub fn unclassed(self) -> Self {
        match self {
            Self::HashiCorp => Self::Author(key_id(HASHICORP)),
            Self::Partner(id) => Self::Author(id),
            other => other,
        }
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::HashiCorp => f.write_str("signed by HashiCorp"),
            Self::Partner(id) => write!(
                f,
                "signed by a HashiCorp partner according to the registry, key ID {id}"
            ),
            Self::Author(id) => write!(f, "self-signed, key ID {id}"),
            Self::Nobody => f.write_str("unsigned"),
            Self::LockFile => f.write_str("matches the lock file"),
        }
    }
}

fn key_id(fingerprint: &str) -> String {
    fingerprint[fingerprint.len().saturating_sub(16)..].to_owned()
}

/// The key ids and fingerprints that a signature names. tfinit does not carry the partner key, so
/// it checks only these, and its label says as much.
fn issuers(armored: &str) -> impl Iterator<Item = String> {
    let packets = armor::decode(armored).unwrap_or_default();
    let mut issuers = Vec::new();
    if let Ok(DetachedSignature { signature }) = DetachedSignature::from_bytes(&packets[..]) {
        issuers.extend(signature.issuer_key_id().iter().map(hex::encode_upper));
        let fingerprints = signature.issuer_fingerprint().into_iter();
        issuers.extend(fingerprints.map(|issuer| hex::encode_upper(issuer.as_bytes())));
    }
    issuers.into_iter()
}
