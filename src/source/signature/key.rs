//! Whether a key made a signature, and whether it is still good. The OpenPGP crate has no such policy.

use pgp::composed::{SignedPublicKey, SignedPublicSubKey};
use pgp::packet::{Signature, SignatureType};
use pgp::types::{KeyDetails, Timestamp};

/// From best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Good,
    Expired,
    Revoked,
}

/// It is `None` unless `key`, or a signing subkey of it, made the signature.
pub(super) fn standing_as_signer(
    key: &SignedPublicKey,
    signature: &Signature,
    content: &[u8],
) -> Option<Standing> {
    if ![SignatureType::Binary, SignatureType::Text].contains(&signature.typ()?) {
        return None;
    }
    if signature.verify(&key.primary_key, content).is_ok() {
        return Some(standing_of_primary(key));
    }
    let subkey = key.public_subkeys.iter().find(|subkey| {
        signature.verify(&subkey.key, content).is_ok() && is_bound_for_signing(subkey, key)
    })?;
    Some(standing_of_primary(key).max(standing_of_subkey(subkey)))
}

pub(super) fn has_expired(signature: &Signature) -> bool {
    let lifetime = signature.signature_expiration_time();
    has_passed(
        signature.created(),
        lifetime.and_then(|time| time.as_secs()),
    )
}

fn is_bound_for_signing(subkey: &SignedPublicSubKey, key: &SignedPublicKey) -> bool {
    let mut bindings = subkey.signatures.iter();
    bindings.any(|binding| binding.key_flags().sign())
        && subkey.verify_bindings(&key.primary_key).is_ok()
}

fn standing_of_primary(key: &SignedPublicKey) -> Standing {
    let mut revocations = key.details.revocation_signatures.iter();
    if revocations.any(|revocation| revocation.verify_key(&key.primary_key).is_ok()) {
        return Standing::Revoked;
    }
    let certifications = key.details.users.iter().flat_map(|user| &user.signatures);
    let self_signatures = certifications
        .chain(&key.details.direct_signatures)
        .filter(|signature| is_own(signature, key));
    standing_by_age(key.primary_key.created_at(), self_signatures)
}

/// A key may also carry other people's certifications, which say nothing of its lifetime.
fn is_own(signature: &Signature, key: &SignedPublicKey) -> bool {
    let own_id = key.legacy_key_id();
    signature
        .issuer_key_id()
        .into_iter()
        .all(|id| *id == own_id)
}

fn standing_of_subkey(subkey: &SignedPublicSubKey) -> Standing {
    let revokes = |binding: &Signature| binding.typ() == Some(SignatureType::SubkeyRevocation);
    if subkey.signatures.iter().any(revokes) {
        return Standing::Revoked;
    }
    standing_by_age(subkey.key.created_at(), subkey.signatures.iter())
}

/// The newest self-signature sets the lifetime.
fn standing_by_age<'a>(
    created: Timestamp,
    self_signatures: impl Iterator<Item = &'a Signature>,
) -> Standing {
    let newest =
        self_signatures.max_by_key(|signature| signature.created().map(Timestamp::as_secs));
    let lifetime = newest.and_then(|signature| signature.key_expiration_time()?.as_secs());
    if has_passed(Some(created), lifetime) {
        return Standing::Expired;
    }
    Standing::Good
}

/// A lifetime of zero has no end.
fn has_passed(start: Option<Timestamp>, seconds: Option<u32>) -> bool {
    let (Some(start), Some(seconds @ 1..)) = (start, seconds) else {
        return false;
    };
    start.as_secs().saturating_add(seconds) < Timestamp::now().as_secs()
}
