//! Why TLS failed, in plain words.

use rustls::{AlertDescription, CertificateError, Error, InvalidMessage};

#[derive(Clone, Debug, thiserror::Error)]
pub enum TlsFault {
    #[error("its certificate is signed by an unknown or expired authority")]
    UnknownAuthority,
    #[error("its certificate has expired, or is not valid yet")]
    OutsideItsDates,
    #[error("its certificate is not valid for this host name")]
    WrongName,
    #[error(
        "its certificate's signature is wrong, or of a kind that is not supported, \
         such as SHA-1 or RSA below 2048 bits"
    )]
    UnusableSignature,
    #[error("its certificate cannot be used ({0})")]
    UnusableCertificate(CertificateError),
    #[error(
        "the server offers no TLS version or cipher that tfinit supports, \
         or wants a client certificate"
    )]
    NothingInCommon,
    #[error("the server wants a client certificate")]
    WantsClientCertificate,
    #[error("the server does not speak TLS on this port")]
    NotTls,
    #[error("the TLS connection broke ({0})")]
    Broken(Error),
}

impl TlsFault {
    pub fn hint(&self) -> &'static str {
        match self {
            Self::UnknownAuthority => {
                "if the host uses a private certificate authority, or signs its own certificate, \
                 name that in SSL_CERT_FILE; for S3, AWS_CA_BUNDLE replaces all others"
            }
            Self::OutsideItsDates => "check this machine's clock, or have the certificate renewed",
            Self::WrongName => {
                "use a name that the certificate lists as a subject alternative name; \
                 its common name does not count"
            }
            Self::UnusableSignature | Self::UnusableCertificate(_) => {
                "have the server's certificate issued again"
            }
            Self::NothingInCommon => {
                "the server must allow TLS 1.3, or TLS 1.2 with ECDHE and AES-GCM or ChaCha20; \
                 CBC ciphers are not supported"
            }
            Self::WantsClientCertificate => {
                "like the engines, tfinit has none to show; use a proxy that adds one"
            }
            Self::NotTls => "check the port, and the scheme of the address and of any proxy",
            Self::Broken(_) => "check the network and any proxy",
        }
    }
}

impl From<&Error> for TlsFault {
    fn from(error: &Error) -> Self {
        use AlertDescription as Alert;
        match error {
            Error::InvalidCertificate(cause) => cause.into(),
            Error::PeerIncompatible(_)
            | Error::AlertReceived(
                Alert::HandshakeFailure | Alert::InsufficientSecurity | Alert::ProtocolVersion,
            ) => Self::NothingInCommon,
            Error::AlertReceived(Alert::CertificateRequired | Alert::BadCertificate) => {
                Self::WantsClientCertificate
            }
            Error::InvalidMessage(InvalidMessage::InvalidContentType) => Self::NotTls,
            other => Self::Broken(other.clone()),
        }
    }
}

impl From<&CertificateError> for TlsFault {
    fn from(error: &CertificateError) -> Self {
        use CertificateError as Cause;
        match error {
            Cause::UnknownIssuer => Self::UnknownAuthority,
            Cause::Expired
            | Cause::ExpiredContext { .. }
            | Cause::NotValidYet
            | Cause::NotValidYetContext { .. } => Self::OutsideItsDates,
            Cause::NotValidForName | Cause::NotValidForNameContext { .. } => Self::WrongName,
            Cause::BadSignature
            | Cause::UnsupportedSignatureAlgorithmContext { .. }
            | Cause::UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
                Self::UnusableSignature
            }
            other => Self::UnusableCertificate(other.clone()),
        }
    }
}
