//! The OpenPGP signature over a provider's checksum file.

mod armor;
mod error;
mod key;
mod signer;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::packet::Signature;
use serde::Deserialize;

pub use self::error::SignatureError;
use self::key::Standing;
pub use self::signer::Signer;

/// Bounds the work on one listed key, since the parser may report an error without moving on.
const MOST_KEYS_IN_A_RING: usize = 1000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListedKey {
    ascii_armor: String,
    trust_signature: String,
}

impl ListedKey {
    fn ring(&self) -> Vec<Result<SignedPublicKey, SignatureError>> {
        let unreadable = |error| SignatureError::UnreadableKey(Arc::new(error));
        let Some(packets) = armor::decode(&self.ascii_armor) else {
            return vec![Err(SignatureError::InvalidArmor)];
        };
        match SignedPublicKey::from_bytes_many(&packets[..]) {
            Ok(ring) => {
                let ring = ring.take(MOST_KEYS_IN_A_RING);
                ring.map(|key| key.map_err(unreadable)).collect()
            }
            Err(error) => vec![Err(unreadable(error))],
        }
    }
}

/// Finds the first key that vouches for `content`. A registry lists all keys of a namespace, so one
/// that is unreadable or out of date hides no later one.
///
/// An expired key is accepted unless `refuses_expired`: old releases keep their signatures.
pub fn verify(
    content: &[u8],
    signature: &[u8],
    keys: &[ListedKey],
    refuses_expired: bool,
) -> Result<Signer, SignatureError> {
    if keys.is_empty() {
        return Err(SignatureError::NoKeys);
    }
    let signatures = signatures_in(signature);
    let mut refusal = None;
    let mut unreadable = None;
    for listed in keys {
        for key in listed.ring() {
            let key = match key {
                Ok(key) => key,
                Err(error) => {
                    unreadable.get_or_insert(error);
                    continue;
                }
            };
            for signature in &signatures {
                let Some(standing) = key::standing_as_signer(&key, signature, content) else {
                    continue;
                };
                match admit(standing, signature, refuses_expired) {
                    Ok(()) => return Signer::of(&key, &listed.trust_signature),
                    Err(error) => refusal = refusal.or(Some(error)),
                }
            }
        }
    }
    Err(refusal.or(unreadable).unwrap_or(SignatureError::NotSigned))
}

fn signatures_in(packets: &[u8]) -> Vec<Signature> {
    let found = DetachedSignature::from_bytes_many(packets)
        .into_iter()
        .flatten();
    found.map_while(|one| Some(one.ok()?.signature)).collect()
}

/// The engines look at a signature's own lifetime only while its key is good.
fn admit(
    standing: Standing,
    signature: &Signature,
    refuses_expired: bool,
) -> Result<(), SignatureError> {
    match standing {
        Standing::Revoked => Err(SignatureError::Revoked),
        Standing::Expired if refuses_expired => Err(SignatureError::Expired),
        Standing::Good if key::has_expired(signature) => Err(SignatureError::Expired),
        Standing::Good | Standing::Expired => Ok(()),
    }
}
