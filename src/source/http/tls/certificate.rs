//! Checks of one certificate by webpki, in the places where Go's rules differ from the web's.

use rustls::client::verify_server_cert_signed_by_trust_anchor;
use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, Error, RootCertStore};

use super::algorithms;

/// The object identifier of the basic constraints extension, in DER.
const BASIC_CONSTRAINTS: &[u8] = &[0x06, 0x03, 0x55, 0x1d, 0x13];

/// Whether Go lets a trusted certificate vouch for others. webpki would let any, at any time.
pub(super) fn may_issue(certificate: &CertificateDer<'_>, now: UnixTime) -> bool {
    // Some old authorities have version 1 certificates, which webpki reads only as anchors.
    let is_opaque = ParsedCertificate::try_from(certificate).is_err();
    is_opaque || is_current_authority(certificate, now)
}

/// Checks the dates and the purpose of a server's certificate that is trusted in its own right.
pub(super) fn verify_alone(certificate: &CertificateDer<'_>, now: UnixTime) -> Result<(), Error> {
    // webpki looks for an issuer only after all other checks have passed.
    match verify_chain(certificate, &[], &RootCertStore::empty(), now) {
        Err(Error::InvalidCertificate(CertificateError::UnknownIssuer)) => Ok(()),
        outcome => outcome,
    }
}

/// Checks all but the name of a server's certificate.
///
/// `openssl req -x509` marks every certificate `CA:TRUE`. Go ignores that mark on a server's own,
/// and webpki refuses it. So webpki gets a copy without the mark, and the issuer's signature is
/// verified over the original.
pub(super) fn verify_chain(
    certificate: &CertificateDer<'_>,
    intermediates: &[CertificateDer<'_>],
    roots: &RootCertStore,
    now: UnixTime,
) -> Result<(), Error> {
    let algorithms = algorithms::signatures().all;
    let refusal = match verify(certificate, intermediates, roots, now, algorithms) {
        Err(refusal) if is_about_the_mark(&refusal) => refusal,
        outcome => return outcome,
    };
    // If the cleared byte was anything but the mark, the copy is refused for the mark again.
    let copy = without_mark(certificate).ok_or(refusal)?;
    let over_original = |&algorithm| OverOriginal {
        algorithm,
        copy: &copy,
        original: certificate,
    };
    let adapters: Vec<_> = algorithms.iter().map(over_original).collect();
    let adapters: Vec<_> = adapters.iter().map(|adapter| adapter as _).collect();
    verify(&copy, intermediates, roots, now, &adapters)
}

fn verify(
    certificate: &CertificateDer<'_>,
    intermediates: &[CertificateDer<'_>],
    roots: &RootCertStore,
    now: UnixTime,
    algorithms: &[&dyn SignatureVerificationAlgorithm],
) -> Result<(), Error> {
    let parsed = ParsedCertificate::try_from(certificate)?;
    verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, algorithms)
}

/// webpki checks the dates before it objects to the mark.
fn is_current_authority(certificate: &CertificateDer<'_>, now: UnixTime) -> bool {
    verify(certificate, &[], &RootCertStore::empty(), now, &[])
        .is_err_and(|refusal| is_about_the_mark(&refusal))
}

fn is_about_the_mark(refusal: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(cause)) = refusal else {
        return false;
    };
    matches!(
        cause.0.downcast_ref(),
        Some(webpki::Error::CaUsedAsEndEntity)
    )
}

/// A copy in which one byte differs, so that it says `CA:FALSE`.
fn without_mark(certificate: &CertificateDer<'_>) -> Option<CertificateDer<'static>> {
    let mut copy = certificate.to_vec();
    let extension = memchr::memmem::find(&copy, BASIC_CONSTRAINTS)? + BASIC_CONSTRAINTS.len();
    let value = match &mut copy[extension..] {
        [0x01, 0x01, _is_critical, value @ ..] => value,
        value => value,
    };
    // An octet string holds a sequence, whose first member is the boolean.
    let [0x04, _, 0x30, _, 0x01, 0x01, is_authority, ..] = value else {
        return None;
    };
    *is_authority = 0;
    Some(copy.into())
}

/// Verifies a signature over a part of `copy` against the same part of `original`.
#[derive(Debug)]
struct OverOriginal<'a> {
    algorithm: &'a dyn SignatureVerificationAlgorithm,
    copy: &'a [u8],
    /// It is as long as the copy.
    original: &'a [u8],
}

impl SignatureVerificationAlgorithm for OverOriginal<'_> {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let signed = match memchr::memmem::find(self.copy, message) {
            Some(start) => &self.original[start..start + message.len()],
            None => message,
        };
        self.algorithm
            .verify_signature(public_key, signed, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}
