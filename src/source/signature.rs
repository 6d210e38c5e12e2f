//! The OpenPGP signature over a provider's checksum file.

use std::fmt;
use std::sync::Arc;

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::{KeyDetails, Timestamp};
use serde::{Deserialize, Serialize};

use crate::model::diagnostic::{Diagnose, Diagnostic};

const HASHICORP: &str = "C874011F0AB405110D02105534365D9472D7468F";
const HASHICORP_PARTNERS: &str = "51890657C5ACDB4B823086567D72D4268E4660FC";

#[derive(Clone, Debug, thiserror::Error)]
pub enum SignatureError {
    #[error("The registry lists no signing key for this release.")]
    NoKeys,
    #[error("A signing key cannot be read: {0}.")]
    UnreadableKey(Arc<pgp::errors::Error>),
    #[error("The signature or its key has expired.")]
    Expired,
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

#[derive(Deserialize)]
pub struct ListedKey {
    ascii_armor: String,
    trust_signature: Option<String>,
}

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

/// Keys are tried in order. An expired key is accepted unless `refuses_expired`: old releases keep their signatures.
pub fn verify(
    content: &[u8],
    signature: &[u8],
    keys: &[ListedKey],
    refuses_expired: bool,
) -> Result<Signer, SignatureError> {
    if keys.is_empty() {
        return Err(SignatureError::NoKeys);
    }
    let signatures: Vec<Signature> = DetachedSignature::from_bytes_many(signature)
        .into_iter()
        .flatten()
        .map_while(Result::ok)
        .map(|found| found.signature)
        .collect();
    for listed in keys {
        let ring = SignedPublicKey::from_string_many(&listed.ascii_armor)
            .and_then(|(ring, _)| ring.collect::<Result<Vec<_>, _>>());
        for key in ring.map_err(|error| SignatureError::UnreadableKey(Arc::new(error)))? {
            let Some((signature, key_has_expired)) = signatures
                .iter()
                .find_map(|one| Some((one, signed_with(&key, one, content)?)))
            else {
                continue;
            };
            let lifetime = signature
                .signature_expiration_time()
                .and_then(|lifetime| lifetime.as_secs());
            if if key_has_expired {
                refuses_expired
            } else {
                has_passed(signature.created(), lifetime)
            } {
                return Err(SignatureError::Expired);
            }
            let fingerprint = hex::encode_upper(key.fingerprint().as_bytes());
            return match listed
                .trust_signature
                .as_deref()
                .filter(|armor| !armor.is_empty())
            {
                _ if fingerprint == HASHICORP => Ok(Signer::HashiCorp),
                Some(armor) if names_partner_key(armor) => {
                    Ok(Signer::Partner(key_id(&fingerprint)))
                }
                Some(_) => Err(SignatureError::UnknownTrustSignature),
                None => Ok(Signer::Author(key_id(&fingerprint))),
            };
        }
    }
    Err(SignatureError::NotSigned)
}

/// `None` unless `key` or a signing subkey of it made the signature. Otherwise, whether that key has expired.
fn signed_with(key: &SignedPublicKey, signature: &Signature, content: &[u8]) -> Option<bool> {
    let primary = &key.primary_key;
    let is_revoked = key
        .details
        .revocation_signatures
        .iter()
        .any(|revocation| revocation.verify_key(primary).is_ok());
    if is_revoked
        || !matches!(
            signature.typ(),
            Some(SignatureType::Binary | SignatureType::Text)
        )
    {
        return None;
    }
    let self_signatures = key
        .details
        .users
        .iter()
        .flat_map(|user| &user.signatures)
        .chain(&key.details.direct_signatures);
    let primary_has_expired = has_expired(primary.created_at(), self_signatures);
    if signature.verify(primary, content).is_ok() {
        return Some(primary_has_expired);
    }
    let may_sign = |subkey: &SignedPublicSubKey| {
        subkey
            .signatures
            .iter()
            .all(|binding| binding.typ() != Some(SignatureType::SubkeyRevocation))
            && subkey
                .signatures
                .iter()
                .any(|binding| binding.key_flags().sign())
            && subkey.verify_bindings(primary).is_ok()
    };
    let subkey = key
        .public_subkeys
        .iter()
        .find(|subkey| signature.verify(&subkey.key, content).is_ok() && may_sign(subkey))?;
    Some(primary_has_expired || has_expired(subkey.key.created_at(), subkey.signatures.iter()))
}

fn has_expired<'a>(
    created: Timestamp,
    self_signatures: impl Iterator<Item = &'a Signature>,
) -> bool {
    let newest =
        self_signatures.max_by_key(|signature| signature.created().map(Timestamp::as_secs));
    has_passed(
        Some(created),
        newest.and_then(|signature| signature.key_expiration_time()?.as_secs()),
    )
}

fn has_passed(start: Option<Timestamp>, seconds: Option<u32>) -> bool {
    start.zip(seconds).is_some_and(|(start, seconds)| {
        start.as_secs().saturating_add(seconds) < Timestamp::now().as_secs()
    })
}

/// tfinit does not carry the partner key, so it checks whom the signature names, and its label says as much.
fn names_partner_key(armor: &str) -> bool {
    DetachedSignature::from_string(armor).is_ok_and(|(trust, _)| {
        let ids = trust
            .signature
            .issuer_key_id()
            .into_iter()
            .map(hex::encode_upper);
        let fingerprints = trust
            .signature
            .issuer_fingerprint()
            .into_iter()
            .map(|fingerprint| hex::encode_upper(fingerprint.as_bytes()));
        ids.chain(fingerprints)
            .any(|named| HASHICORP_PARTNERS.ends_with(&named))
    })
}
