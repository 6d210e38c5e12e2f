//! Decides whether a server is the one that was asked for.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};

use super::trust::Trust;
use super::{algorithms, certificate};
use crate::os;

const UNKNOWN_ISSUER: Error = Error::InvalidCertificate(CertificateError::UnknownIssuer);

#[derive(Debug)]
pub(super) struct Verifier {
    trust: Trust,
    system: Option<Box<dyn ServerCertVerifier>>,
}

impl Verifier {
    pub fn new(trust: Trust) -> Self {
        let of_system = || os::system_verifier(algorithms::provider());
        let system = trust.includes_system_store.then(of_system).flatten();
        Self { trust, system }
    }

    /// A certificate must be trusted itself, or lead to an authority that is.
    fn verify_trust(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<(), Error> {
        let mut refusal = UNKNOWN_ISSUER;
        for trusted in self.trust.sets(now) {
            if trusted.certificates.contains(server) {
                return certificate::verify_alone(server, now);
            }
            match certificate::verify_chain(server, intermediates, &trusted.authorities, now) {
                Ok(()) => return Ok(()),
                Err(error) if refusal == UNKNOWN_ISSUER => refusal = error,
                Err(_) => {}
            }
        }
        Err(refusal)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Err(refusal) = self.verify_trust(server, intermediates, now) {
            let system = self.system.as_ref().ok_or(refusal)?;
            return system.verify_server_cert(server, intermediates, name, ocsp_response, now);
        }
        verify_server_name(&ParsedCertificate::try_from(server)?, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, server, signature, &algorithms::signatures())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, server, signature, &algorithms::signatures())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        algorithms::signatures().supported_schemes()
    }
}
