//! ring's algorithms, and those of Go that ring lacks: ECDSA with SHA-512, and the curve P-521.
//!
//! aws-lc has the signatures too, but it is a large C build, and slow to start.

use std::sync::{Arc, LazyLock};

use p256::ecdsa::signature::hazmat::PrehashVerifier;
use p521::elliptic_curve::sec1::ToEncodedPoint;
use ring::digest;
use rustls::crypto::{
    ActiveKeyExchange, CryptoProvider, SharedSecret, SupportedKxGroup, WebPkiSupportedAlgorithms,
};
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use rustls::{NamedGroup, PeerMisbehaved, SignatureScheme};

type Algorithms = &'static [&'static dyn SignatureVerificationAlgorithm];

/// TLS 1.3 takes the first algorithm of a scheme. In TLS 1.2 a scheme names only the hash.
static ECDSA_SCHEMES: [(SignatureScheme, Algorithms); 3] = [
    (
        SignatureScheme::ECDSA_NISTP256_SHA256,
        &[
            webpki::ring::ECDSA_P256_SHA256,
            webpki::ring::ECDSA_P384_SHA256,
            &Ecdsa(Curve::P521, Hash::Sha256),
        ],
    ),
    (
        SignatureScheme::ECDSA_NISTP384_SHA384,
        &[
            webpki::ring::ECDSA_P384_SHA384,
            webpki::ring::ECDSA_P256_SHA384,
            &Ecdsa(Curve::P521, Hash::Sha384),
        ],
    ),
    (
        SignatureScheme::ECDSA_NISTP521_SHA512,
        &[
            &Ecdsa(Curve::P521, Hash::Sha512),
            &Ecdsa(Curve::P384, Hash::Sha512),
            &Ecdsa(Curve::P256, Hash::Sha512),
        ],
    ),
];

static SCHEMES: LazyLock<Vec<(SignatureScheme, Algorithms)>> = LazyLock::new(|| {
    let is_ecdsa = |scheme| ECDSA_SCHEMES.iter().any(|(ecdsa, _)| *ecdsa == scheme);
    let others = of_ring().mapping.iter();
    let others = others.filter(|(scheme, _)| !is_ecdsa(*scheme));
    ECDSA_SCHEMES.iter().chain(others).copied().collect()
});

static ALL: LazyLock<Vec<&dyn SignatureVerificationAlgorithm>> = LazyLock::new(|| {
    let ecdsa = ECDSA_SCHEMES.iter().flat_map(|(_, algorithms)| *algorithms);
    of_ring().all.iter().chain(ecdsa).copied().collect()
});

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, which no server demands"
)]
fn ring_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn of_ring() -> WebPkiSupportedAlgorithms {
    ring_provider().signature_verification_algorithms
}

pub(super) fn signatures() -> WebPkiSupportedAlgorithms {
    WebPkiSupportedAlgorithms {
        all: &ALL,
        mapping: &SCHEMES,
    }
}

pub(super) fn provider() -> Arc<CryptoProvider> {
    let mut provider = ring_provider();
    provider.signature_verification_algorithms = signatures();
    // A TLS 1.2 server shows a P-521 certificate only to a client that offers this group.
    provider.kx_groups.push(&P521Group);
    Arc::new(provider)
}

#[derive(Debug)]
enum Curve {
    P256,
    P384,
    P521,
}

#[derive(Debug)]
enum Hash {
    Sha256,
    Sha384,
    Sha512,
}

#[derive(Debug)]
struct Ecdsa(Curve, Hash);

impl Ecdsa {
    fn verify(&self, key: &[u8], hash: &[u8], signature: &[u8]) -> Result<(), p256::ecdsa::Error> {
        match self.0 {
            Curve::P256 => p256::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(hash, &p256::ecdsa::Signature::from_der(signature)?),
            Curve::P384 => p384::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                .verify_prehash(hash, &p384::ecdsa::Signature::from_der(signature)?),
            Curve::P521 => {
                // The crate refuses a hash as short as SHA-256's. Leading zeros keep its value.
                let mut padded = p521::FieldBytes::default();
                let start = padded.len() - hash.len();
                padded[start..].copy_from_slice(hash);
                p521::ecdsa::VerifyingKey::from_sec1_bytes(key)?
                    .verify_prehash(&padded, &p521::ecdsa::Signature::from_der(signature)?)
            }
        }
    }
}

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let algorithm = match self.1 {
            Hash::Sha256 => &digest::SHA256,
            Hash::Sha384 => &digest::SHA384,
            Hash::Sha512 => &digest::SHA512,
        };
        let hash = digest::digest(algorithm, message);
        self.verify(public_key, hash.as_ref(), signature)
            .map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        match self.0 {
            Curve::P256 => alg_id::ECDSA_P256,
            Curve::P384 => alg_id::ECDSA_P384,
            Curve::P521 => alg_id::ECDSA_P521,
        }
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self.1 {
            Hash::Sha256 => alg_id::ECDSA_SHA256,
            Hash::Sha384 => alg_id::ECDSA_SHA384,
            Hash::Sha512 => alg_id::ECDSA_SHA512,
        }
    }
}

#[derive(Debug)]
struct P521Group;

impl SupportedKxGroup for P521Group {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        let secret = p521::ecdh::EphemeralSecret::random(&mut rand::rngs::OsRng);
        let public_key = secret.public_key().to_encoded_point(false);
        Ok(Box::new(P521Exchange { secret, public_key }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

struct P521Exchange {
    secret: p521::ecdh::EphemeralSecret,
    public_key: p521::EncodedPoint,
}

impl ActiveKeyExchange for P521Exchange {
    fn complete(self: Box<Self>, peer_key: &[u8]) -> Result<SharedSecret, rustls::Error> {
        // TLS allows only uncompressed points, which are as long as this side's own.
        let peer_key = p521::PublicKey::from_sec1_bytes(peer_key)
            .ok()
            .filter(|_| peer_key.len() == self.public_key.len())
            .ok_or(PeerMisbehaved::InvalidKeyShare)?;
        let shared = self.secret.diffie_hellman(&peer_key);
        Ok(SharedSecret::from(&shared.raw_secret_bytes()[..]))
    }

    fn pub_key(&self) -> &[u8] {
        self.public_key.as_bytes()
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}
