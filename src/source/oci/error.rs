//! Why an OCI registry gave no package.

use std::path::PathBuf;

use ureq::http::StatusCode;

use crate::model::diagnostic::{Diagnose, Diagnostic};
use crate::model::file_error::FileError;
use crate::model::limits::LimitExceeded;
use crate::model::oci_address::OciRepository;
use crate::model::oci_digest::OciDigest;
use crate::model::secret_url::SecretUrl;
use crate::source::child::ChildError;
use crate::source::http::{HttpError, invalid_reply};

#[derive(Clone, Debug, thiserror::Error)]
pub enum OciError {
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Limit(#[from] LimitExceeded),
    #[error(transparent)]
    Child(#[from] ChildError),
    #[error(
        "{repository} {}: {url} answered {status}.",
        login.as_ref().map_or("needs credentials".to_owned(), |from| format!("refused the credentials from {from}"))
    )]
    NotAuthorised {
        repository: OciRepository,
        /// Where the credentials that were tried came from.
        login: Option<String>,
        url: SecretUrl,
        status: StatusCode,
    },
    #[error("The registry wants the password at {0}, which is not https.")]
    InsecureRealm(SecretUrl),
    #[error("{} cannot be used: {fault}.", path.display())]
    DockerFile {
        path: PathBuf,
        fault: DockerFileFault,
    },
    #[error("docker-credential-{name} gave no credentials for {host}: {fault}")]
    Helper {
        name: String,
        host: String,
        fault: HelperFault,
    },
    #[error("{repository} has no {wanted}.")]
    NotFound {
        repository: OciRepository,
        wanted: String,
    },
    #[error("The reply of {url} cannot be used: {fault}.")]
    InvalidReply { url: SecretUrl, fault: ReplyFault },
    #[error("{url} cannot be used: {fault}.")]
    WrongArtifact {
        url: SecretUrl,
        fault: ArtifactFault,
    },
    #[error(
        "What {repository} sent does not match its digest.\nexpected: {expected}\nfound:    {found}"
    )]
    DigestMismatch {
        repository: OciRepository,
        expected: OciDigest,
        found: OciDigest,
    },
    #[error("The layer {layer} does not have the {size} bytes that its manifest gives.")]
    SizeMismatch { layer: OciDigest, size: u64 },
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum DockerFileFault {
    #[error("it does not exist")]
    Missing,
    #[error("line {0} is not JSON of the expected shape")]
    Malformed(usize),
    #[error("the auth of {0} is not USER:PASSWORD in base64")]
    InvalidAuth(String),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum HelperFault {
    #[error("a helper is a name, not a path.")]
    Name,
    /// With its error stream. Its output may hold a secret.
    #[error("it failed. {0}")]
    Failed(String),
    #[error("it printed no JSON with Username and Secret.")]
    InvalidOutput,
    #[error("it has an identity token, which OpenTofu cannot use either.")]
    IdentityToken,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum ReplyFault {
    #[error("it has no valid Docker-Content-Digest")]
    NoDigest,
    #[error("it holds no token")]
    NoToken,
    #[error("its Link header is malformed")]
    InvalidLink,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ArtifactFault {
    #[error("its {member} is {found:?}, not {wanted}")]
    WrongType {
        member: &'static str,
        found: String,
        wanted: &'static str,
    },
    #[error("it has {0} layers of the type archive/zip, not one")]
    ZipLayers(usize),
    #[error("a digest in it is invalid")]
    InvalidDigest,
    #[error("the digest of a provider's layer must be SHA-256")]
    NotSha256,
    #[error("a provider's manifest in it has no platform")]
    NoPlatform,
    #[error("it has more than one manifest for {0}")]
    AmbiguousPlatform(String),
}

impl Diagnose for OciError {
    fn diagnostic(&self) -> Diagnostic {
        let error = |summary, hint: &str| Diagnostic::error(summary, self).hint(hint);
        match self {
            Self::Http(cause) => cause.diagnostic(),
            Self::File(cause) => cause.diagnostic(),
            Self::Limit(cause) => cause.diagnostic(),
            Self::Child(cause) => cause.diagnostic(),
            Self::NotAuthorised { repository, .. } => {
                let hint = format!(
                    "check the repository's name; then run `docker login {}`, or write an oci_credentials block",
                    repository.host()
                );
                error("Not authorised", &hint)
            }
            Self::InsecureRealm(_) => error(
                "Not authorised",
                "ask whoever runs the registry to serve its tokens over https",
            ),
            Self::DockerFile { .. } => error(
                "Invalid credentials file",
                "mend the file, or name others in docker_style_config_files",
            ),
            Self::Helper { .. } => error(
                "Credentials helper failed",
                "log in to the registry again, or write an oci_credentials block",
            ),
            Self::NotFound { .. } => error(
                "Not in the OCI registry",
                "check the repository and the tag; a mirror needs every version that is selected, or an exclude",
            ),
            Self::InvalidReply { .. } => invalid_reply(self),
            Self::WrongArtifact { .. } => error(
                "Not an OpenTofu package",
                "check the repository and the tag, or ask the publisher to push it in OpenTofu's layout",
            ),
            Self::DigestMismatch { .. } | Self::SizeMismatch { .. } => error(
                "Checksum mismatch",
                "do not trust the package; ask whoever runs the registry why it differs",
            ),
        }
    }
}
