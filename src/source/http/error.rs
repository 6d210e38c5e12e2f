//! Why a request failed.

use std::fmt::Display;
use std::io;
use std::sync::Arc;

use ureq::http::StatusCode;

use super::tls::TlsFault;
use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::limits::LimitExceeded;
use crate::model::secret_url::SecretUrl;
use crate::source::retry::{Failure, Offline};

#[derive(Clone, Debug, thiserror::Error)]
pub enum HttpError {
    #[error("{url:?} cannot be used: {cause}.")]
    InvalidUrl {
        url: SecretUrl,
        cause: url::ParseError,
    },
    #[error("{url:?} cannot be used: it is not http or https.")]
    NotHttp { url: SecretUrl },
    #[error("The proxy must be an http, https, socks5 or socks5h URL.")]
    InvalidProxy,
    #[error(transparent)]
    Offline(#[from] Offline),
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    #[error("{url} answered {status}.")]
    Refused { url: SecretUrl, status: StatusCode },
    #[error("{url} could not be fetched: {cause}.")]
    Connection {
        url: SecretUrl,
        cause: Arc<ureq::Error>,
    },
    #[error("{url} could not be fetched: {cause}.")]
    Tls { url: SecretUrl, cause: TlsFault },
    #[error("{url} could not be fetched: the server never began to send it.")]
    NeverBegan { url: SecretUrl },
    #[error("The reply of {url} cannot be used: its gzip encoding is damaged ({cause}).")]
    InvalidGzip {
        url: SecretUrl,
        cause: Arc<io::Error>,
    },
    #[error("{url} could not be fetched: {cause}.")]
    MalformedRequest {
        url: SecretUrl,
        cause: Arc<ureq::Error>,
    },
    #[error("{url} changed while it was being downloaded.")]
    Changed { url: SecretUrl },
    #[error("The reply of {url} cannot be used: {cause}.")]
    InvalidJson {
        url: SecretUrl,
        cause: Arc<serde_json::Error>,
    },
    #[error(
        "The reply of {url} cannot be used: its content type is {found:?}, not application/json."
    )]
    NotJson { url: SecretUrl, found: String },
}

impl HttpError {
    /// Whether the server wants credentials, or other ones.
    pub fn is_unauthorised(&self) -> bool {
        matches!(self, Self::Refused { status, .. } if matches!(status.as_u16(), 401 | 403))
    }
}

impl Diagnose for HttpError {
    fn diagnostic(&self) -> Diagnostic {
        let failed = |hint| Diagnostic::error("Request failed", self).hint(hint);
        match self {
            Self::Offline(cause) => cause.diagnostic(),
            Self::Limit(cause) => cause.diagnostic(),
            Self::InvalidUrl { .. } | Self::NotHttp { .. } => {
                Diagnostic::error("Invalid URL", self).hint("correct it where it is set or served")
            }
            Self::InvalidProxy => {
                Diagnostic::error("Invalid proxy", self).hint("correct HTTPS_PROXY or HTTP_PROXY")
            }
            Self::Refused { status, .. } => {
                Diagnostic::error("Request refused", self).hint(hint_for_status(*status))
            }
            Self::Connection { .. } => failed(
                "check the host's name, the network and any proxy; \
                 TF_REGISTRY_CLIENT_TIMEOUT sets how long silence is borne",
            ),
            Self::Tls { cause, .. } => failed(cause.hint()),
            Self::NeverBegan { .. } => failed(
                "check the server and any proxy; \
                 tfinit waits sixty times TF_REGISTRY_CLIENT_TIMEOUT for the first byte",
            ),
            Self::MalformedRequest { .. } => {
                failed("check the address and the token for stray characters")
            }
            Self::Changed { .. } => failed("run again"),
            Self::InvalidGzip { .. } | Self::InvalidJson { .. } | Self::NotJson { .. } => {
                invalid_reply(self)
            }
        }
    }
}

/// The diagnostic for any reply that arrived whole but breaks its protocol.
pub fn invalid_reply(detail: impl Display) -> Diagnostic {
    Diagnostic::error("Invalid reply", detail)
        .hint("check that the address is right and that no proxy answers in its place")
}

fn hint_for_status(status: StatusCode) -> &'static str {
    match status.as_u16() {
        401 | 403 => {
            "check the credentials for that host: a TF_TOKEN_* variable or credentials block \
             for a registry, .netrc for a download"
        }
        404 => "check the address",
        407 => "put the proxy's login into its URL, as in http://USER:PASSWORD@HOST:PORT",
        _ => "try again later; what is locked and cached keeps working meanwhile",
    }
}

/// Decides whether a failure below HTTP is worth another attempt.
pub(super) fn transport_failure(url: SecretUrl, error: ureq::Error) -> Failure<HttpError> {
    if let Some(cause) = tls_fault(&error) {
        let may_pass = matches!(cause, TlsFault::Broken(_));
        let error = HttpError::Tls { url, cause };
        return if may_pass {
            Failure::Passing(error, None)
        } else {
            Failure::Final(error)
        };
    }
    let cause = Arc::new(error);
    match *cause {
        ureq::Error::Timeout(ureq::Timeout::RecvResponse) => {
            Failure::Final(HttpError::NeverBegan { url })
        }
        ureq::Error::Http(_) | ureq::Error::BadUri(_) => {
            Failure::Final(HttpError::MalformedRequest { url, cause })
        }
        _ => Failure::Passing(HttpError::Connection { url, cause }, None),
    }
}

fn tls_fault(error: &ureq::Error) -> Option<TlsFault> {
    let ureq::Error::Io(error) = error else {
        return None;
    };
    let cause: &rustls::Error = error.get_ref()?.downcast_ref()?;
    Some(cause.into())
}
