//! Why a registry, a mirror or a page that names a source gave no usable answer.

use ureq::http::StatusCode;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::host::Host;
use crate::model::module_source::AddressError;
use crate::model::secret_url::SecretUrl;
use crate::source::http::{HttpError, Reply, invalid_reply};
use crate::source::signature::SignatureError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum RegistryError {
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    Signature(#[from] SignatureError),
    #[error("The reply of {url} cannot be used: {fault}.")]
    InvalidReply { url: SecretUrl, fault: ReplyFault },
    #[error("{host} does not offer the service {service}.")]
    NoService { host: Host, service: &'static str },
    #[error("The {service} URL of {host} holds a user name.")]
    UserInServiceUrl { host: Host, service: &'static str },
    #[error(
        "{host} {}: {url} answered {status}.",
        if *had_token { "refused the token" } else { "needs credentials" }
    )]
    NotAuthorised {
        host: Host,
        had_token: bool,
        url: SecretUrl,
        status: StatusCode,
    },
    #[error("{host} answered 404 for {path}.")]
    ModuleNotFound { host: Host, path: String },
    #[error("{target} speaks plugin protocol {}, and the engine only 5 and 6.", protocols.join(", "))]
    IncompatibleProtocols {
        target: String,
        protocols: Vec<String>,
    },
    #[error(
        "The checksum file does not list {filename} with the checksum that the registry gives.\ngiven:  {given}\nlisted: {}",
        listed.as_deref().unwrap_or("none")
    )]
    NotInChecksumFile {
        filename: String,
        given: String,
        listed: Option<String>,
    },
    #[error("The zip has {found} bytes, but the registry lists it with {listed}.")]
    WrongSize { found: u64, listed: u64 },
    #[error("In the mirror's URL, {host:?} is not a valid host name.")]
    InvalidMirrorHost { host: String },
    #[error("The mirror {mirror} does not have {target}.")]
    NotInMirror { mirror: SecretUrl, target: String },
}

/// How a reply breaks its protocol.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ReplyFault {
    #[error("it lists no module")]
    NoModule,
    #[error("it names no location in X-Terraform-Get")]
    NoLocation,
    #[error("its location {0:?} is not a remote address")]
    LocationNotRemote(SecretUrl),
    #[error("it names no source in X-Terraform-Get or a meta tag")]
    NoSource,
    #[error("the source that it names, {0:?}, is not a full remote address")]
    SourceNotRemote(SecretUrl),
    #[error("the source that it names, {0:?}, is on this machine")]
    OnThisMachine(SecretUrl),
    #[error(transparent)]
    InvalidSource(AddressError),
    #[error("it describes a package for {described}, not {wanted}")]
    WrongPlatform { described: String, wanted: String },
    #[error("its shasum is not a SHA-256 checksum")]
    InvalidShasum,
    #[error("a hash has no scheme")]
    HashWithoutScheme,
    #[error("its packages are not hashes and sizes by OS_ARCH")]
    MalformedPackages,
    #[error("its packages do not list {0} with a zh: hash that equals its shasum")]
    PackagesContradictShasum(String),
    #[error("its location has a fragment")]
    FragmentInLocation,
}

impl ReplyFault {
    pub fn in_reply(self, reply: &Reply) -> RegistryError {
        RegistryError::InvalidReply {
            url: reply.url.secret(),
            fault: self,
        }
    }
}

impl Diagnose for RegistryError {
    fn diagnostic(&self) -> Diagnostic {
        let error = |summary, hint: &str| Diagnostic::error(summary, self).hint(hint);
        match self {
            Self::Http(cause) => cause.diagnostic(),
            Self::Signature(cause) => cause.diagnostic(),
            Self::InvalidReply {
                fault: ReplyFault::NoSource,
                ..
            } => invalid_reply(self)
                .hint("for a git repository write git::URL; for an archive add ?archive=FORMAT"),
            Self::InvalidReply {
                fault: ReplyFault::OnThisMachine(_),
                ..
            } => invalid_reply(self).hint(
                "tfinit lets no server choose local files; \
                 if you trust that path, write it as the module's source",
            ),
            Self::InvalidReply { .. } | Self::WrongSize { .. } => invalid_reply(self),
            Self::NoService { .. } => error(
                "Host is no registry",
                "check the host in the source address",
            ),
            Self::UserInServiceUrl { .. } => error("Invalid URL", "give the host a token instead"),
            Self::NotAuthorised { host, .. } => {
                let variable = host.ascii().replace('-', "__").replace('.', "_");
                let hint =
                    format!("set TF_TOKEN_{variable}, or log in to that host with the engine");
                error("Not authorised", &hint)
            }
            Self::ModuleNotFound { .. } => error(
                "Module not found",
                "check the source's spelling; a local folder starts with ./, \
                 and a private module needs a token",
            ),
            Self::IncompatibleProtocols { .. } => error(
                "Incompatible provider version",
                "constrain the provider to a compatible version",
            ),
            Self::NotInChecksumFile { .. } => error(
                "Checksum mismatch",
                "run again; if it stays so, report it to the provider's publisher",
            ),
            Self::InvalidMirrorHost { .. } => {
                error("Invalid URL", "correct the network_mirror block")
            }
            Self::NotInMirror { .. } => error(
                "Provider not in mirror",
                "add it to the mirror, or exclude the provider in the network_mirror block",
            ),
        }
    }
}
